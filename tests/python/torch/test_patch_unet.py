"""A patch U-Net gives one image on the native kernels and in PyTorch, whose pixel_unshuffle does the folding."""

import json

import iwmf
import iwmf.torch
import pytest
import torch
from iwmf.torch._patch_unet import PatchUnet

pytest.importorskip("safetensors")


def saved(folder, patch=4):
    torch.manual_seed(0)
    PatchUnet([8, 16], patch).save(folder)
    return folder


@pytest.mark.parametrize("patch", [2, 4])
@pytest.mark.parametrize("method", ["iwmf-diff", "ddim"])
def test_both_give_one_image_at_a_size_that_needs_padding(tmp_path, method, patch):
    model, images = saved(tmp_path, patch), torch.rand(2, 3, 21, 35)
    native = iwmf.Purifier(method, model=model)(images, seed=7)
    assert native.std() > 0.05
    assert (iwmf.torch.Purifier(method, model=model)(images, seed=7) - native).abs().max() < 1e-3


@pytest.mark.parametrize(
    ("change", "cause"), [({"version": 2}, "version 2"), ({"patch": 1}, "patch"), ({"patch": 2}, "conv_in")]
)
def test_a_config_that_does_not_fit_is_refused(tmp_path, change, cause):
    config = saved(tmp_path) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(iwmf.ModelError, match=cause):
        iwmf.Purifier(model=tmp_path)
