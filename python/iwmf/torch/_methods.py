"""The library's methods in PyTorch. Each is a function of the settings in force, which the registry has checked."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import torch
import torch.nn.functional as F

from ._network import Restore, ScoreNetwork, resized, to_image_range
from ._operators import is_recorded
from ._randomness import Branch, OnnxRandomness, Randomness
from ._samplers import Settings, ddim_step, ddpm_step, diffpure_step, noise_and_walk
from ._walk import walk
from ._windows import window_filter


def mean_of(count: int, sample: Restore, images: torch.Tensor, random: Randomness) -> torch.Tensor:
    if count == 1:
        return sample(images, random)
    if is_recorded():  # as one batch, so that the graph holds the network once
        samples = sample(images.repeat(count, 1, 1, 1), random.branch(Branch.DRAW, count=count))
        return samples.reshape(count, images.shape[0], *samples.shape[1:]).mean(0)
    return sum(sample(images, random.branch(Branch.DRAW, index)) for index in range(count)) / count


def carried_up(coarse: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
    """The images, corrected so that they shrink to `coarse`."""
    change = coarse - resized(images, coarse.shape[2:])
    weights = coarse.new_tensor([(-0.268) ** abs(distance) for distance in range(-3, 4)])
    inverse_blur, planes = torch.outer(weights, weights)[None, None], change.flatten(0, 1)[:, None]
    sums = F.conv2d(planes.new_ones(1, *planes.shape[1:]), inverse_blur, padding=3)
    change = (F.conv2d(planes, inverse_blur, padding=3) / sums).reshape(change.shape)
    return (images + resized(change, images.shape[2:])).clamp(0, 1)


def across_scales(
    purify: Restore, sizes: Sequence[tuple[int, int]], images: torch.Tensor, random: Randomness
) -> torch.Tensor:
    """The library's pyramid (core/multiscale.hpp)."""

    def purify_from(level: int, images: torch.Tensor) -> torch.Tensor:
        own = images.shape[2:] == sizes[level]
        fine = purify(images, random.branch(Branch.SCALE, level)) if own else images
        if (coarser := level + own) == len(sizes):
            return fine
        return carried_up(purify_from(coarser, resized(images, sizes[coarser])), fine)

    return purify(images, random) if sizes[-1] == images.shape[2:] else purify_from(0, images)


def iwmf(_: ScoreNetwork, settings: Settings, images: torch.Tensor, random: Randomness) -> torch.Tensor:
    return window_filter(images, settings["lambda"], settings["window"], settings["positions"] == "shared", random)


def noised_and_denoised(network: ScoreNetwork, timestep: int, x: torch.Tensor, random: Randomness) -> torch.Tensor:
    return to_image_range(network.denoised(2 * x - 1 + network.sigmas[timestep] * random.normals(0, x), timestep))


def ddrm(network: ScoreNetwork, settings: Settings, images: torch.Tensor, random: Randomness) -> torch.Tensor:
    """DDRM for H = I."""
    sigma, steps, eta, eta_b = (settings[name] for name in ("sigma", "steps", "eta", "eta_b"))
    described = settings["convention"] == "described"
    noise = 2 * sigma if described else sigma  # as the network sees it
    start = network.first_timestep_with(math.nextafter(noise, 100))
    timesteps = [start] if steps == 1 else [k * len(network.betas) // steps for k in reversed(range(steps))]
    dead_steps = sum(t >= start for t in timesteps[1:]) if eta_b == 1 else 0

    def restore(y: torch.Tensor, random: Randomness) -> torch.Tensor:
        def step(pair: torch.Tensor, index: int) -> torch.Tensor:
            """The measurement travels beside the estimate, so that it gets its gradient."""
            (clean, y), k = pair, dead_steps + index
            sigma_p = network.sigmas[timesteps[k]]
            if sigma_p < noise:
                trust, fresh = math.sqrt(1 - eta**2) * sigma_p / noise, eta * sigma_p
            else:
                trust = eta_b if k else 1
                fresh = math.sqrt(sigma_p**2 - (trust * noise) ** 2)
            state = torch.lerp(clean, y, trust) + fresh * random.normals(k, y)
            return torch.stack([network.denoised(state, timesteps[k]), y])

        if described and steps == 1 and isinstance(random, OnnxRandomness):  # two normal draws sum to one
            return noised_and_denoised(network, start, y, random)
        if described:
            y = 2 * (y + sigma * random.branch(Branch.MEASUREMENT).normals(0, y)) - 1
        restored = walk(step, torch.stack([y, y]), len(timesteps) - dead_steps)[0]
        return to_image_range(restored) if described else restored

    return network.restored(images, random, restore) if sigma else images


def iwmf_diff(network: ScoreNetwork, settings: Settings, images: torch.Tensor, random: Randomness) -> torch.Tensor:
    def sample(images: torch.Tensor, stream: Randomness) -> torch.Tensor:
        return ddrm(network, settings, iwmf(network, settings, images, stream), stream)

    return mean_of(settings["draws"], sample, images, random)


def student(network: ScoreNetwork, timestep: int, images: torch.Tensor, random: Randomness) -> torch.Tensor:
    """IWMF-Diff where `distilled` is in force."""
    return network.restored(images, random, partial(noised_and_denoised, network, timestep))


def one_shot(network: ScoreNetwork, settings: Settings, images: torch.Tensor, random: Randomness) -> torch.Tensor:
    if (sigma := settings["sigma"]) == 0:
        return images
    # Spread over more values, or averaged into fewer, the noise looks like white noise of another level.
    spread = (
        math.prod(network.size or images.shape[2:])
        * (network.channels or images.shape[1])
        / math.prod(images.shape[1:])
    )
    timestep = network.first_timestep_with(min(2 * sigma * math.sqrt(spread), network.sigmas[-1]))
    noisy = images + sigma * random.normals(0, images)
    return network.restored(noisy, random, lambda x, _: to_image_range(network.denoised(2 * x - 1, timestep)))


METHODS: dict[str, Callable[..., torch.Tensor]] = {
    "iwmf-diff": iwmf_diff,
    "iwmf": iwmf,
    "diffpure": partial(noise_and_walk, diffpure_step),
    "ddrm": ddrm,
    "ddim": partial(noise_and_walk, ddim_step),
    "ddpm": partial(noise_and_walk, ddpm_step),
    "one-shot": one_shot,
}
