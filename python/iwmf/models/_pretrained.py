"""From a file of PyTorch, or a name, to a module in evaluation mode and the options that it knows itself."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from .._errors import ModelError
from ._batches import parts_of, scores_in

Opened = tuple[torch.nn.Module, dict[str, Any]]


class Exported(torch.nn.Module):
    """An exported program, for any batch."""

    def __init__(self, program: "torch.export.ExportedProgram") -> None:
        super().__init__()
        self.network, self.training = program.module(), False
        name = program.graph_signature.user_inputs[0]
        shape = next(node for node in program.graph.nodes if node.name == name).meta["val"].shape
        self.shape = [length if isinstance(length, int) else 0 for length in shape]

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        batch = self.shape[0] or max(len(x), 2)  # a free size starts at 2
        return torch.cat([scores_in(self.network(part), batch) for part in parts_of(x, batch)])[: len(x)]


def open_archive(path: Path) -> Opened:
    """TorchScript or an exported program."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {Path(name).name for name in archive.namelist()}
        if "constants.pkl" in members:
            return torch.jit.load(path, "cpu").eval(), {}
        if "data.pkl" not in members:
            network = Exported(torch.export.load(path))
            return network, {"size": tuple(network.shape[2:])} if all(network.shape[2:]) else {}
    except (RuntimeError, LookupError, ValueError, AssertionError, zipfile.BadZipFile) as error:
        raise ModelError(f"{path}: PyTorch cannot load it: {str(error).strip().splitlines()[0]}") from error
    raise ModelError(f"{path} is from torch.save, and has no code; load it in Python, and pass the module")


class Transformer(torch.nn.Module):
    """A model of transformers, which sees the centre of its input, as its processor crops it."""

    def __init__(self, network: Any, size: tuple[int, int], crop: tuple[int, int]) -> None:
        super().__init__()
        self.network, self.size, self.crop = network, size, crop

    def forward(self, x: torch.Tensor) -> Any:
        if self.size != self.crop:
            x = x if x.shape[2:] == self.size else F.interpolate(x, self.size, mode="bilinear", antialias=True)
            top, left = ((whole - part) // 2 for whole, part in zip(self.size, self.crop, strict=True))
            x = x[:, :, top : top + self.crop[0], left : left + self.crop[1]].contiguous()
        return getattr(self.network, "get_image_features", self.network)(pixel_values=x)  # CLIP's would want a text


def preprocessing_of(processor: Any) -> tuple[dict[str, Any], tuple[int, int]]:
    """The options and the crop, from what the processor does to a few images. Its attributes do not tell all."""
    from PIL import Image

    def processed(pixels: Any) -> np.ndarray:
        image = Image.fromarray(np.broadcast_to(np.uint8(pixels), (256, 256, 3)))
        return np.asarray(processor(image, return_tensors="pt")["pixel_values"][0], float)

    black, white, red = (processed(colour).mean((1, 2)) for colour in (0, 255, (255, 0, 0)))
    bgr, std = bool(red[2] - black[2] > red[0] - black[0]), 1 / (white - black)
    ramp = (processed(np.arange(256)[:, None])[0] - black[0]) * std[0] * 255  # each pixel has its column's number
    shown = (ramp[0, -1] - ramp[0, 0] + 256 / ramp.shape[1]) / 256  # the share of the side that is not cropped
    zoom = 1 if shown > 0.99 else 1 / (np.polyfit(np.arange(ramp.shape[1]), ramp[0], 1)[0] * ramp.shape[1] / 256)
    size, order = tuple(round(side * zoom) for side in ramp.shape), slice(None, None, -1 if bgr else 1)
    return {"mean": (-black * std)[order].round(5), "std": std[order].round(5), "bgr": bgr, "size": size}, ramp.shape


def open_transformers(name: str) -> Opened:
    import transformers

    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    saved_as = (config.architectures or [""])[0]
    answers = saved_as.endswith("WithProjection") or "ForImageClassification" in saved_as
    kind = getattr(transformers, saved_as) if answers and hasattr(transformers, saved_as) else transformers.AutoModel
    # Remote code and kernels would both fetch code.
    network, loading = kind.from_pretrained(name, trust_remote_code=False, use_kernels=False, output_loading_info=True)
    if random := sorted(loading["missing_keys"]):
        if not all(key.startswith("pooler.") for key in random):
            raise ValueError(f"it lacks the weights {random[0]}, which would be random")
        network.pooler = None
    own, crop = preprocessing_of(transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False))
    if "ForImageClassification" in saved_as:
        own["class_names"] = [config.id2label[number] for number in sorted(config.id2label)]
    return Transformer(network.float(), own["size"], crop).eval(), own


def open_timm(name: str) -> Opened:
    import timm

    source = f"local-dir:{name}" if Path(name).is_dir() else f"hf-hub:{name}" if "/" in name else name
    network = timm.create_model(source, pretrained=True).eval().to(memory_format=torch.channels_last)
    subset = timm.data.infer_imagenet_subset(network)
    names = network.pretrained_cfg.get("label_names") or (
        timm.data.ImageNetInfo(subset).label_names() if subset else []
    )
    return network, own_options(network) | {"class_names": names}


def own_options(network: Any) -> dict[str, Any]:
    """How a module of timm or transformers says that it is fed; nothing for any other."""
    if config := getattr(network, "pretrained_cfg", None):
        return {"size": tuple(config["input_size"][1:]), "mean": config["mean"], "std": config["std"]}
    if name := getattr(network, "name_or_path", None):
        from transformers import AutoImageProcessor

        return preprocessing_of(AutoImageProcessor.from_pretrained(name, trust_remote_code=False))[0]
    return {}


def is_of_transformers(name: str) -> bool:
    from huggingface_hub import hf_hub_download

    if not Path(name).is_dir() and "/" not in name:
        return False
    file = Path(name, "config.json") if Path(name).is_dir() else Path(hf_hub_download(name, "config.json"))
    return "architecture" not in json.loads(file.read_bytes())  # timm's key


def open_pretrained(name: str) -> Opened:
    """`dlib`, or a model of timm or transformers."""
    if name == "dlib":
        from ._dlib import DlibMatcher

        return DlibMatcher().eval(), {"size": (112, 112)}
    try:
        return open_transformers(name) if is_of_transformers(name) else open_timm(name)
    except (OSError, RuntimeError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise ModelError(f"{name}: neither timm nor transformers can load it: {reason}") from error
