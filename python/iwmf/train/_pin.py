"""Fits eigenfaces and trains PIN's agent on aligned faces, and writes a folder for `purify --method pin --model`.

    iwmf-train pin faces/ -o my-pin
    iwmf-train pin faces/ -o full-size --thinning 1 --eigenfaces 2500 --reinforce 30 --steps 500000

The defaults suit two cores; the second line has the published size, 28 million parameters, and REINFORCE in place of
the reward's exact mean. The published price, 0.015 against the mean squared error, would keep about two eigenfaces,
and the published optimiser is SGD for 200 epochs, where this is Adam. An interrupted run goes on when started again.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from .._errors import InputError
from ..models import checked_device
from ._command import positive
from ._images import read_faces, shifted
from ._onnx_folder import export, write_config
from ._pin_networks import Agent
from ._run import Run, descend

NOISE = 0.04  # of the batch's norm
MOST_FACES_IN_PCA = 12000


def prepared(faces: torch.Tensor, colour: bool) -> torch.Tensor:
    """In [-1, 1], and grey unless `colour`."""
    images = faces / 127.5 - 1
    return images if colour else (images * torch.tensor([0.299, 0.587, 0.114]).view(3, 1, 1)).sum(1, keepdim=True)


def fit_eigenfaces(faces: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean face, and up to `count` orthonormal faces. Through the Gram matrix, as faces are fewer than pixels."""
    mean = faces.mean(0)
    rows = (faces - mean).flatten(1)
    values, vectors = (part.flip(-1)[..., :count] for part in torch.linalg.eigh((rows @ rows.T).double()))
    vectors = vectors[:, values > 1e-6 * values[0]]
    if vectors.shape[1] == 0:
        raise InputError("the faces are all the same, so they have no eigenfaces")
    return mean, torch.linalg.qr(rows.T @ vectors.float()).Q.T.reshape(-1, *mean.shape)


def agent_loss(logits: torch.Tensor, costs: torch.Tensor, draws: int) -> torch.Tensor:
    """`costs` is what keeping each eigenface adds to the negative reward. With no draws, its exact mean."""
    if draws == 0:
        return (logits.sigmoid() * costs).sum(1).mean()
    policy = torch.distributions.Bernoulli(logits=logits)
    kept = policy.sample((draws,))
    losses = (kept * costs).sum(2)
    return ((losses - losses.mean(0)) * policy.log_prob(kept).sum(2)).mean()


def save(agent: Agent, mean: torch.Tensor, eigenfaces: torch.Tensor, folder: Path) -> None:
    np.save(folder / "mean.npy", ((mean + 1) / 2).permute(1, 2, 0).contiguous().cpu().numpy())
    np.save(folder / "eigenfaces.npy", eigenfaces.permute(0, 2, 3, 1).contiguous().cpu().numpy())
    export(agent, {"face": mean[None].cpu()}, folder / "agent.onnx")
    write_config(folder, "pin")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="aligned faces")
    parser.add_argument("--thinning", type=int, choices=[2**k for k in range(7)], default=8, help="divides each width")
    parser.add_argument(
        "--side", type=int, choices=range(16, 257, 16), metavar="N", default=112, help="a multiple of 16"
    )
    parser.add_argument("--colour", action="store_true", help="project RGB, where the paper projects grey")
    parser.add_argument("--eigenfaces", type=positive, default=1500)
    parser.add_argument("--price", type=float, default=0.05, help="of keeping an eigenface, in summed squared error")
    parser.add_argument("--reinforce", type=int, default=0, metavar="DRAWS", help="sample the reward, as published")
    parser.add_argument("--denoiser-steps", type=int, default=500)
    parser.add_argument("--steps", type=int, default=1000, help="of the agent")
    parser.add_argument("--rate", type=float, default=0.001)
    parser.add_argument("--batch", type=positive, default=20)


def train(args: argparse.Namespace) -> None:
    faces, device = read_faces(args.folder, args.side), checked_device(None)
    run = Run(args.output, args.seed, faces=faces, sizes=(args.colour, args.eigenfaces, args.thinning))
    if "eigenfaces" not in run.state:  # the agent has an output for each, so a run that goes on keeps them
        sample = prepared(faces[torch.randperm(len(faces))[: MOST_FACES_IN_PCA // 3]], args.colour)
        sample = torch.cat([sample, shifted(sample, 3), shifted(sample, 3)])
        run.state["eigenfaces"] = fit_eigenfaces(sample.to(device), args.eigenfaces)
    mean, eigenfaces = (part.to(device) for part in run.state["eigenfaces"])
    agent = Agent(len(mean), args.side, len(eigenfaces), args.thinning).to(device, memory_format=torch.channels_last)
    for_denoiser, for_agent = (torch.optim.Adam(part.parameters()) for part in (agent.denoiser, agent.logits))

    def take_step(_: float) -> torch.Tensor:
        clean = shifted(prepared(faces[torch.randint(len(faces), (args.batch,))], args.colour), 3).to(device)
        noise = torch.randn_like(clean)
        noise *= NOISE * clean.norm() / noise.norm()
        if run.step < args.denoiser_steps:
            return descend(for_denoiser, F.mse_loss(agent.denoised(clean + noise), clean), args.rate)
        with torch.no_grad():
            seen = agent.denoised(clean + noise)
            signal, error = (x.flatten(1) @ eigenfaces.flatten(1).T for x in (clean - mean, noise))
        costs = args.price + error**2 - signal**2
        return descend(for_agent, agent_loss(agent.logits(seen), costs, args.reinforce), args.rate)

    run.train(take_step, [agent, for_denoiser, for_agent], args.denoiser_steps + args.steps, "steps")
    save(agent, mean, eigenfaces, args.output)
