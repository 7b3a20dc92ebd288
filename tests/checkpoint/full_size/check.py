"""load_unet and purify on files of the published sizes and on real models. tests/extended/checkpoints.sh runs it."""

import argparse
import json
import os
import subprocess
import time
from collections import OrderedDict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from architectures import CELEBA_HQ, diffusers_unet, with_old_attention_names
from ddpm_plus_plus import DdpmPlusPlus, save_as_score_sde
from diffusers import UNet2DModel
from huggingface_hub import scan_cache_dir, snapshot_download
from safetensors.torch import load_file
from seeded import TIMESTEP, run, sample_of_pixels, seeded, seeded_input, weight

ROOT = Path(__file__).resolve().parents[3]
PUBLISHED = ROOT / "tests" / "fixtures" / "checkpoints" / "published"
FACE = ROOT / "examples" / "sample" / "face.png"

# The first outputs at timestep 10, from diffusers' scripts/generate_logits.py.
FIRST_OUTPUTS = {
    "google/ddpm-cifar10-32": [-0.7515, -1.6883, 0.2420, 0.0300, 0.6347, 1.3433],
    "google/ddpm-celebahq-256": [-1.3690, -1.9720, -0.4090, -0.6966, 1.4660, 0.9938],
}


def predict(program: Path, model: Path, x: torch.Tensor, timestep: int = TIMESTEP) -> tuple[torch.Tensor, float]:
    """The library's output, and its peak memory in MB."""
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "in"), Path(folder, "out")
        x.contiguous().numpy().tofile(source)
        cost = json.loads(subprocess.check_output([program, model, source, target, str(timestep)]))
        noise_and_variance = torch.from_numpy(np.fromfile(target, np.float32)).reshape(-1, *x.shape)
    print(f"{model.name}: loaded in {cost['load_seconds']:.2f} s, peak {cost['peak_megabytes']:.0f} MB")
    return torch.cat(list(noise_and_variance), dim=-1), cost["peak_megabytes"]


def check_close(got: torch.Tensor, expected: torch.Tensor) -> None:
    assert got.shape == expected.shape
    error = float((got - expected).abs().max() / expected.square().mean().sqrt())
    print(f"  largest error: {error:.1e} of the RMS")
    assert error < 1e-3


def check_diffusers_celeba_hq(program: Path, work: Path) -> None:
    """Saved as google/ddpm-celebahq-256 is: flat, by torch.save, with the old attention names."""
    network, x, folder = diffusers_unet(CELEBA_HQ), seeded_input((1, 256, 256, 3)), work / "ddpm-celebahq-256"
    network.save_config(folder)
    torch.save(with_old_attention_names(network.state_dict()), folder / "diffusion_pytorch_model.bin")
    got, peak = predict(program, folder, x)
    start = time.perf_counter()
    expected = run(network, x)
    print(f"  one PyTorch call: {time.perf_counter() - start:.2f} s")
    check_close(got, expected)
    assert peak < 1500


def check_ddpm_plus_plus(program: Path, work: Path) -> None:
    network, x = seeded(DdpmPlusPlus()), seeded_input((1, 32, 32, 3))
    assert sum(tensor.numel() for tensor in network.parameters()) == 106_632_579
    save_as_score_sde(network, work / "checkpoint_8.pth")
    check_close(predict(program, work / "checkpoint_8.pth", x)[0], run(network, x))


def published_state(name: str, parameters: int) -> dict[str, torch.Tensor]:
    shapes = json.loads((PUBLISHED / f"{name}.json").read_text())
    state = OrderedDict((key, weight(key, shape)) for key, shape in shapes.items())
    assert sum(tensor.numel() for tensor in state.values()) == parameters
    return state


def check_authors_files(program: Path, work: Path) -> None:
    outputs = load_file(PUBLISHED / "outputs.safetensors")

    def check(name: str, content: object, file: Path, *, zipped: bool, over_bytes: int = 0) -> None:
        torch.save(content, file, _use_new_zipfile_serialization=zipped)
        assert file.stat().st_size > over_bytes
        got, _ = predict(program, file, seeded_input((1, 256, 256, 3)))
        file.unlink()
        check_close(sample_of_pixels(got), outputs[name])

    check("celeba_hq", published_state("celeba_hq", 113_673_219), work / "celeba_hq.ckpt", zipped=False)
    state = published_state("imagenet", 552_814_086)
    check("imagenet", state, work / "256x256_diffusion_uncond.pt", zipped=False, over_bytes=2**31)
    training = {"model": {key: torch.zeros_like(tensor) for key, tensor in state.items()}, "ema": state}
    check("imagenet", training, work / "training.pt", zipped=True, over_bytes=2**32)


def check_real_model(program: Path, purify: Path, work: Path, name: str) -> None:
    def purified(cache: Path, **variables: str) -> bytes:
        command = [purify, FACE, "-o", work / "clean.png", "--model", name, "--seed", "1", "--quiet"]
        subprocess.run(command, check=True, env=os.environ | {"HF_HUB_CACHE": str(cache)} | variables)
        return (work / "clean.png").read_bytes()

    # Each of the two clients must be able to use the other's cache.
    ours, theirs = work / "our-cache", work / "their-cache"
    picture = purified(ours)
    assert not scan_cache_dir(ours).warnings
    network = UNet2DModel.from_pretrained(name, cache_dir=ours, local_files_only=True).eval()
    folder = next(ours.glob(f"models--{name.replace('/', '--')}/snapshots/*"))
    needed = [str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()]
    snapshot_download(name, cache_dir=theirs, allow_patterns=needed)
    assert purified(theirs, HF_HUB_OFFLINE="1") == picture

    torch.manual_seed(0)
    x = torch.randn(1, 3, network.config.sample_size, network.config.sample_size).permute(0, 2, 3, 1)
    print(name, end=" at ")
    got, _ = predict(program, folder, x, 10)
    check_close(got, run(network, x, 10))
    print("  first outputs:", *(f"{value:.4f}" for value in got[0, 0, :6, 0]))
    assert torch.allclose(got[0, 0, :6, 0], torch.tensor(FIRST_OUTPUTS[name]), atol=1e-3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predict", type=Path)
    parser.add_argument("purify", type=Path)
    parser.add_argument("checks", nargs="+", choices=["seeded", "large", *FIRST_OUTPUTS])
    args = parser.parse_args()
    for check in args.checks:
        with TemporaryDirectory(dir=args.predict.parent) as folder:
            if check == "seeded":
                check_diffusers_celeba_hq(args.predict, Path(folder))
                check_ddpm_plus_plus(args.predict, Path(folder))
            elif check == "large":
                check_authors_files(args.predict, Path(folder))
            else:
                check_real_model(args.predict, args.purify, Path(folder), check)


if __name__ == "__main__":
    main()
