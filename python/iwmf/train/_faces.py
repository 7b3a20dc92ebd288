"""What the scripts for A-VAE and PIN share: aligned faces in, and a model folder out."""

import argparse
import json
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from ._crops import read_folder

FORMAT_VERSION = 1
CHECKPOINT, CHECKPOINT_EVERY = "checkpoint.pt", 100
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="aligned faces")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def read_faces(folder: Path, side: int) -> torch.Tensor:
    """N x 3 x side x side, in 8 bits, with each face's mirror image."""

    def resized(pixels: np.ndarray) -> torch.Tensor:
        image = torch.from_numpy(pixels).permute(2, 0, 1)[None].float()
        return F.interpolate(image, side, mode="bilinear", antialias=True).round().byte()

    faces = torch.cat([resized(np.array(face)) for face in read_folder(folder)])
    return torch.cat([faces, faces.flip(3)])


def shifted(images: torch.Tensor, most: int) -> torch.Tensor:
    """Each by up to `most` pixels each way, as a landmark detector errs."""
    padded, side = F.pad(images, (most,) * 4, mode="replicate"), images.shape[2]
    corners = torch.randint(2 * most + 1, (len(images), 2)).tolist()
    return torch.stack(
        [x[:, top : top + side, left : left + side] for x, (top, left) in zip(padded, corners, strict=True)]
    )


def read_checkpoint(folder: Path) -> dict[str, Any]:
    """Empty if there is none yet."""
    return torch.load(folder / CHECKPOINT, map_location=DEVICE) if (folder / CHECKPOINT).exists() else {}


def of_another_model(folder: Path) -> SystemExit:
    return SystemExit(f"{folder / CHECKPOINT} is of another model or size; choose another output folder")


def resumable(steps: int, folder: Path, parts: dict[str, Any], **constants: Any) -> Iterator[int]:
    """Yields the steps that are left. A checkpoint keeps the parts, which have a state_dict, and the constants."""
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint, first, start = folder / CHECKPOINT, 0, time.monotonic()
    if state := read_checkpoint(folder):
        try:
            for name, part in parts.items():
                part.load_state_dict(state[name])
        except (KeyError, RuntimeError, ValueError):
            raise of_another_model(folder) from None
        first = state["step"]
        torch.manual_seed(torch.initial_seed() + first)
    for step in range(first, steps):
        yield step
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save(state | constants | {"step": step + 1}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            print(f"step {step + 1} of {steps}, {time.monotonic() - start:.0f} s", flush=True)


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    if not loss.isfinite():
        raise SystemExit("the loss is not finite; lower --rate")
    optimiser.zero_grad()
    loss.backward(inputs=[weight for group in optimiser.param_groups for weight in group["params"]])
    optimiser.step()


def export(module: torch.nn.Module, inputs: dict[str, torch.Tensor], file: Path, batched: str = "") -> None:
    """The input that `batched` names takes any batch."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.cpu().eval(),
            tuple(inputs.values()),
            file,
            input_names=list(inputs),
            dynamic_axes={batched: {0: "batch"}} if batched else None,
            opset_version=17,
            dynamo=False,
        )


def write_config(folder: Path, method: str) -> None:
    """Last, so that a folder with a config is whole."""
    (folder / "config.json").write_text(json.dumps({"method": method, "version": FORMAT_VERSION}) + "\n")
