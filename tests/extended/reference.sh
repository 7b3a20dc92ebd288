#!/usr/bin/env bash
# Generates the API reference from the source, in this stage's folder: cpp/ by Doxygen, for C too, and python/ by pdoc.
# pdoc imports the package, so this needs micromamba.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need doxygen
need_python
rm -rf "$work/cpp" "$work/python"

cd "$root"
OUTPUT=$work VERSION=$("$python" -c 'import iwmf; print(iwmf.__version__)') doxygen docs/Doxyfile
SKBUILD_BUILD_DIR=$extended/python-build "$python" -m pip install --quiet --disable-pip-version-check \
  --no-build-isolation "${root}[art,data]" pdoc
"$python" -m pdoc --output-directory "$work/python" iwmf iwmf.{art,attacks,data,evaluate,models,torch,train}

grep -rq iwmf_purifier_create "$work/cpp"
grep -q IwmfDiffSettings "$work/cpp/annotated.html"
grep -q 'id="Guard.verify"' "$work/python/iwmf.html"
printf 'Open %s\n' "$work"/{cpp,python}/index.html
