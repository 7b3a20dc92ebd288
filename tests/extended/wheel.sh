#!/usr/bin/env bash
# From the source distribution to an abi3 wheel, repaired by auditwheel, and tested where there is only NumPy.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

# The stable ABI starts at 3.12. The wheel is built there, and run by a later Python.
for version in 3.12 3.13; do
  [[ -x $work/$version/bin/python ]] ||
    micromamba create --quiet --yes --prefix "$work/$version" --channel conda-forge "python=$version" pip
done
export PATH=$work/3.12/bin:$PATH PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
pip install build auditwheel patchelf abi3audit
rm -rf "$work/built" "$work/dist"
python -m build --outdir "$work/built" "$root" # the wheel is made from the source distribution
auditwheel repair --wheel-dir "$work/dist" "$work"/built/*-cp312-abi3-*.whl
wheel=$(echo "$work"/dist/*.whl)
abi3audit --strict "$wheel"
python -m zipfile --extract "$wheel" "$outside/wheel"
for holder in 'Mozilla Public License' 'Johan Mabille' 'Niels Lohmann' 'Wenzel Jakob' 'Thibaut Goetghebuer-Planchon'; do
  grep -q "$holder" "$outside"/wheel/*.dist-info/licenses/THIRD_PARTY_NOTICES.txt ||
    { echo "The wheel's notices lack $holder" >&2 && exit 1; }
done

"$work/3.13/bin/python" -m venv "$outside/python"
cd "$outside"
python/bin/pip install "$wheel"
installed=$(python/bin/python -c 'import importlib.metadata as m; print(*sorted(d.name for d in m.distributions()))')
[[ $installed == "iwmf numpy pip" ]] || { echo "The wheel pulled in more than NumPy: $installed" >&2 && exit 1; }
python/bin/pip install pytest
python/bin/python -m pytest --quiet -p no:cacheprovider "$root"/tests/python/{core,guard}

bytes=$(wc -c <"$wheel")
echo "$(basename "$wheel"): $bytes bytes; the source distribution: $(cat "$work"/built/*.tar.gz | wc -c) bytes"
((bytes <= 10000000))
