"""Public models that stand in for the user's own while a network is hardened. None is used to evaluate it.

Each maps N x 3 x H x W in [0, 1] to a list of feature maps, from fine to coarse.
"""

from itertools import pairwise

import timm
import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from iwmf.models._dlib import DlibMatcher
from safetensors.torch import load_file

Surrogates = dict[str, torch.nn.Module]


class DlibStages(DlibMatcher):
    forward = DlibMatcher.features  # type: ignore[assignment]


class ImageNetStages(torch.nn.Module):
    """Of a timm network. Each batch normalisation is folded into the convolution before it, which saves time."""

    def __init__(self, stages: torch.nn.Module) -> None:
        super().__init__()
        self.stages = stages.eval()
        for parent in list(stages.modules()):
            for (first, convolution), (second, norm) in pairwise(list(parent.named_children())):
                if isinstance(convolution, torch.nn.Conv2d) and isinstance(norm, torch.nn.BatchNorm2d):
                    setattr(parent, first, torch.nn.utils.fuse_conv_bn_eval(convolution, norm))
                    setattr(parent, second, getattr(norm, "act", torch.nn.Identity()))
        self.requires_grad_(False).to(memory_format=torch.channels_last)

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        mean, deviation = images.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)
        return self.stages(((images - mean) / deviation).contiguous(memory_format=torch.channels_last))


def open_surrogates(device: torch.device) -> Surrogates:
    """dlib's face matcher, the first three stages of DETR's backbone, and MobileNetV2, built as matchers are."""
    weights = load_file(hf_hub_download("facebook/detr-resnet-50", "model.safetensors"))
    detr = timm.create_model("resnet50", features_only=True, out_indices=(2, 3))
    prefix = "model.backbone.conv_encoder.model."
    detr.load_state_dict({key: weights.get(prefix + key, own) for key, own in detr.state_dict().items()})
    mobile = timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True, features_only=True, out_indices=(2, 3, 4))
    models: Surrogates = {"dlib": DlibStages(), "detr": ImageNetStages(detr), "mobile": ImageNetStages(mobile)}
    return {name: model.to(device) for name, model in models.items()}


def relative_error(features: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
    errors = [F.mse_loss(own, target) / target.var() for own, target in zip(features, targets, strict=True)]
    return torch.stack(errors).mean()
