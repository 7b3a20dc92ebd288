"""The export in the docs works, and the three routes give one image."""

import contextlib
import re

import numpy as np
import pytest
import torch
from diffusers import DDPMScheduler
from iwmf.train._pixel_unet import small_unet

pytestmark = pytest.mark.slow  # and it needs a purify with both runtimes


@pytest.fixture(scope="module")
def models(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    torch.manual_seed(0)
    small_unet([8, 16]).save_pretrained(folder / "my-model")
    DDPMScheduler().save_pretrained(folder / "my-model")
    with contextlib.chdir(folder):
        exec(re.search(r"```python\n(.*?)```", (root / "docs/networks.md").read_text(), re.DOTALL)[1], {})
    return folder / "my-model"


@pytest.mark.parametrize("method", ["iwmf-diff", "ddrm", "one-shot", "diffpure", "ddpm", "ddim"])
def test_every_route_gives_the_native_image(purified, models, face, method):
    images = np.stack([face[:61, :50], face[40:101, 30:80], face[51:, 62:]])
    native = purified(images, "--method", method, "--model", models)
    assert np.abs(native - images).max() > 0.05
    for route in (["--model", models / "net.onnx"], ["--model", models, "--device", "torch-cpu"]):
        assert np.abs(purified(images, "--method", method, *route) - native).max() < 1e-3
    builtin = [purified(images, "--method", method, "--device", device) for device in ("cpu", "torch-cpu")]
    assert np.abs(builtin[0] - builtin[1]).max() < 1e-3
