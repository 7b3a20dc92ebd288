"""dlib's face recognition ResNet (Davis King, CC0), as a PyTorch module."""

import re
from importlib.metadata import distribution
from pathlib import Path

import torch
import torch.nn.functional as F

from .._errors import MissingExtraError

DLIB_FILE = "face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat"


def dlib_parameters(file: bytes) -> list[torch.Tensor]:
    """Each layer's name is followed by five integers (a version and a shape), and then by its floats."""
    layers = []
    for name in re.finditer(rb"\x01\x05con_4|\x01\x07affine_|\x01\x04fc_2", file):
        at, integers = name.end(), []
        for _ in range(7 if b"fc" in name[0] else 5):  # a dense layer's two sizes come first
            integers.append(int.from_bytes(file[at + 1 : at + 1 + file[at]], "little"))
            at += 1 + file[at]
        count = torch.Size(integers[-4:]).numel()
        layers.append(torch.frombuffer(bytearray(file[at : at + 4 * count]), dtype=torch.float32))
    return layers


class DlibMatcher(torch.nn.Module):
    """It takes faces from 0 to 1, aligned as ArcFace's are."""

    HALVING_BLOCKS = (3, 7, 10, 13)

    def __init__(self) -> None:
        super().__init__()
        try:
            file = Path(str(distribution("face_recognition_models").locate_file(DLIB_FILE)))
        except ModuleNotFoundError as error:
            raise MissingExtraError("dlib's matcher needs its weights: pip install face_recognition_models") from error
        *layers, dense = dlib_parameters(file.read_bytes())
        self.convolutions, inputs = torch.nn.ModuleList(), 3
        for index, (values, affine) in enumerate(zip(layers[0::2], layers[1::2], strict=True)):
            scale, shift = affine.chunk(2)
            outputs, halves = len(scale), index == 0 or (index - 1) / 2 in self.HALVING_BLOCKS
            convolution = torch.nn.Conv2d(inputs, outputs, 3 if index else 7, 1 + halves, 0 if halves else 1)
            convolution.weight.data = values[:-outputs].view_as(convolution.weight) * scale.view(-1, 1, 1, 1)
            convolution.bias.data = values[-outputs:] * scale + shift
            self.convolutions.append(convolution)
            inputs = outputs
        self.dense = torch.nn.Parameter(dense.view(256, 128))
        self.requires_grad_(False).to(memory_format=torch.channels_last)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.features(images)[-1]

    def features(self, images: torch.Tensor, whole: bool = False) -> list[torch.Tensor]:
        """Maps from fine to coarse. The last is the embedding."""
        # dlib's crop is tighter than ArcFace's, with the eyes higher.
        chip = images if whole else F.pad(images, (0, 0, 0, 8), mode="replicate")[:, :, 17:, 4:-5]
        mean = images.new_tensor([122.782, 117.001, 104.298]).view(3, 1, 1)
        x = (255 * F.interpolate(chip, 150, mode="bilinear") - mean) / 256
        x = F.max_pool2d(self.convolutions[0](x.contiguous(memory_format=torch.channels_last)).relu(), 3, 2)
        features = []
        for block in range(len(self.convolutions) // 2):
            branch = self.convolutions[2 * block + 2](self.convolutions[2 * block + 1](x).relu())
            if block in self.HALVING_BLOCKS:
                features.append(x)
                x = F.avg_pool2d(x, 2)
                x = F.pad(x, (0, 0, 0, 0, 0, branch.shape[1] - x.shape[1]))
                branch = F.pad(branch, (0, x.shape[3] - branch.shape[3], 0, x.shape[2] - branch.shape[2]))
            x = (x + branch).relu()
        return [*features[1:], (x.mean((2, 3)) @ self.dense)[:, :, None, None]]
