"""The names of release 0.1.0, which forward to `iwmf.evaluate` and `iwmf.torch`."""

from importlib.util import find_spec

if find_spec("iwmf") is None:
    raise ModuleNotFoundError("iwmf_evaluate forwards to iwmf: run `pip install ./examples/evaluate`", name="iwmf")
