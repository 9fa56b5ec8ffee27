defaults:
  - common
  - _self_

command:
  function: import_orca.import_orca
  summary: Convert the published Orca weights into a model folder.
  outputs: [model.json]

release: ???  # resources_core.tar.gz, or the folder that it unpacks to
cell_type: h1esc  # h1esc, hff or hctnoc
