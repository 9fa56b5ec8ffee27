#!/usr/bin/env bash
# Install from a built wheel, then from a git URL, outside the checkout and without a compiler.
# Each must run the demo and a sweep. DEMO= (empty) runs the whole demo in place of its debug size.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CC=false CXX=false GENOFOLD_CACHE="$work/cache"
unset PYTHONPATH

check() {
  venv/bin/genofold demo ${DEMO-experiment=debug} "out=$1/demo"
  venv/bin/genofold train experiment=debug 'stages=[1]' --multirun seed=0,1 "out=$1/sweep"
  venv/bin/genofold summarize "sweep=$1/sweep" "out=$1/summary"
  test -s "$1/demo/report.html"
  test -s "$1/summary/summary.png"
}

"${PYTHON:-python3}" -m build --wheel --outdir . "$checkout"
"${PYTHON:-python3}" -m venv venv
venv/bin/pip install --quiet "${TORCH:-torch}" genofold-*.whl
check wheel

# A repository of the files as they are, so that this also works in an export or a shallow clone.
mkdir repository
cp -r "$checkout"/{src,conf,experiments,pyproject.toml,README.md,LICENSE,.gitignore} repository
git -C repository init --quiet
git -C repository add .
git -C repository -c user.name=test -c user.email=test@localhost commit --quiet --message test
venv/bin/pip uninstall --quiet --yes genofold
venv/bin/pip install --quiet "git+file://$work/repository"
check git
