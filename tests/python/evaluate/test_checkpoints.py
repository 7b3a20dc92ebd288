"""iwmf.torch on diffusers' folders, against the library."""

import iwmf
import pytest
import torch
from diffusers import DDPMPipeline, DDPMScheduler, UNet2DModel
from iwmf.torch._unet import SmallUnet
from iwmf.train._pixel_unet import small_unet

pytestmark = pytest.mark.filterwarnings("ignore:the model shrinks")


def unet(out_channels=3):
    blocks = {"down_block_types": ("DownBlock2D", "AttnDownBlock2D"), "up_block_types": ("UpBlock2D",) * 2}
    return UNet2DModel(16, 3, out_channels, block_out_channels=(8, 16), layers_per_block=1, norm_num_groups=4, **blocks)


def difference(face, method, **settings):
    native, module = iwmf.Purifier(method, **settings), iwmf.torch.Purifier(method, **settings)
    images = face[:, :, 40:61, 30:57]
    return (native(images, seed=7) - module(images, seed=7)).abs().max()


@pytest.mark.parametrize("method", ["iwmf-diff", "one-shot", "diffpure", "ddpm", "ddim"])
@pytest.mark.parametrize(
    ("channels", "scheduler"),
    [
        (3, {"beta_schedule": "squaredcos_cap_v2", "prediction_type": "v_prediction", "clip_sample": False}),
        (3, {"num_train_timesteps": 400, "prediction_type": "sample", "variance_type": "fixed_large"}),
        (6, {"variance_type": "learned_range"}),
    ],
)
def test_a_pipeline_with_its_own_schedule(method, channels, scheduler, face, tmp_path):
    DDPMPipeline(unet(channels), DDPMScheduler(**scheduler)).save_pretrained(tmp_path)
    assert difference(face, method, model=tmp_path) < 1e-3
    assert difference(face, method, model=str(tmp_path / "unet"), any_size=True) < 1e-3


def test_a_variant_without_a_scheduler(face, tmp_path):
    unet().save_pretrained(tmp_path)
    unet().half().save_pretrained(tmp_path, variant="fp16")
    assert difference(face, "ddim", model=tmp_path, model_variant="fp16", model_size=(8, 12)) < 1e-3


def test_a_bare_checkpoint_says_what_to_do(data):
    with pytest.raises(iwmf.ModelError, match="pass it as the model"):
        iwmf.torch.Purifier(model=data / "checkpoints/files/pipeline/unet/diffusion_pytorch_model.safetensors")


def test_the_small_unet_is_that_of_diffusers():
    x, t = torch.randn(2, 3, 16, 24), torch.tensor([3, 700])
    ours, theirs = SmallUnet([8, 16, 24]), small_unet([8, 16, 24])
    theirs.load_state_dict(ours.state_dict())
    assert torch.allclose(ours(x, t), theirs(x, t).sample, atol=1e-4)
