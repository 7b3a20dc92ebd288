#!/usr/bin/env bash
# Adds the method of docs/architecture.md to a copy of the project, as that page says, and calls it from C, Python and purify.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need git python3-venv python3-dev

copy=$work/source
rm -rf "$copy"
mkdir "$copy"
git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null -T - -c | tar -C "$copy" -x

# snippet N: the page's Nth block of C++.
snippet() { awk -v wanted="$1" '/^```/ { inside = /cpp/; count += inside; next } inside && count == wanted' "$root/docs/architecture.md"; }
snippet 1 >"$copy/include/iwmf/purifiers/quantise.hpp"
sed -i -e '/one_shot.hpp/a #include <iwmf/purifiers/quantise.hpp>' -e "/\"one-shot\"/a $(snippet 2)" \
  "$copy/include/iwmf/methods/registry.hpp"

python3 -m venv "$work/python"
"$work/python/bin/pip" install --quiet --disable-pip-version-check nanobind numpy
cmake -S "$copy" -B "$work/build" --log-level=WARNING -DCMAKE_BUILD_TYPE=None -DIWMF_BUILD_TESTS=OFF \
  -DIWMF_BUILD_PYTHON=ON -DPython_EXECUTABLE="$work/python/bin/python"
cmake --build "$work/build" --parallel "$jobs" --target purify iwmf_c iwmf_python

"$work/build/purify" --help | grep 'quantise: 16'
PYTHONPATH=$work/build/python "$work/python/bin/python" - "$work" <<'PYTHON'
import ctypes, subprocess, sys
import iwmf, numpy as np

work = sys.argv[1]
ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
expected = 85 * np.rint(ramp / 85)
assert (iwmf.Purifier("quantise", levels=4)(ramp) == expected).all()

np.save(f"{work}/in.npy", ramp)
command = [f"{work}/build/purify", f"{work}/in.npy", "-o", f"{work}/out.npy", "--method", "quantise", "--levels", "4"]
subprocess.run(command, check=True)
assert (np.load(f"{work}/out.npy") == expected).all()

c, purifier, out, side, grey = ctypes.CDLL(f"{work}/build/libiwmf.so"), ctypes.c_void_p(), 0 * ramp, ctypes.c_size_t(16), 4
assert c.iwmf_purifier_create(b"quantise", None, b"levels=4", None, ctypes.byref(purifier)) == 0
assert c.iwmf_purify_bytes(purifier, ramp.ctypes, out.ctypes, side, side, grey, side, None) == 0
assert (out == expected).all()
print("the new method is in the command, C and Python")
PYTHON
