# The structural variants studied in the Orca paper, on hg38. It needs the imported weights:
#   genofold score experiment=orca_paper model=h1esc genome=hg38.fa
stage: 2
top: 16
variants:
  bofs_tfap2a: inv:chr6:10355047-98655997
  RevSex_dup_maximum_Sox9: dup:chr17:70845859-71884859
  RevSex_dup_minimum_Sox9: dup:chr17:71410859-71634859
  Nopheno: dup:chr17:70181859-71970859
  Cook_minimum_Kcnj2: dup:chr17:70126859-71579859
  Cook_maximum_Kcnj2: dup:chr17:69986859-71970859
  Brachydactyly_Pax3: del:chr2:220295000-222000000
  FsyndromeF1_Wnt6: inv:chr2:218875000-220155000
  FsyndromeF2_Wnt6: dup:chr2:218835000-220405000
  Polydactyly_IHH: dup:chr2:219045000-220085000
  Leukemia_EVI1: inv:chr3:128550000-169000000
  TALL_TAL1: del:chr1:47262830-47263175
  TALL_LMO2: del:chr11:33971015-33997645
  pancancer_IGF2: dup:chr11:2118770-2223770
  pancancer_IRS4_dup: dup:chrX:108048770-108069770
  pancancer_IRS4_del: del:chrX:108406770-108632770
