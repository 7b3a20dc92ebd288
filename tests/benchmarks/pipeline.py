"""IWMF-Diff in plain PyTorch, one face at a time, as its authors run it."""

import random

import torch
from diffusers import DDPMScheduler, UNet2DModel


def seeded_network(config, folder):
    """Speed does not depend on the weights' values."""
    torch.manual_seed(0)
    network = UNet2DModel(**config).eval()
    network.save_pretrained(folder)
    return network


def window_filter(x, share):
    x = x.clone()
    height, width = x.shape[2:]
    for _ in range(int(share * height * width)):
        top, left = random.randrange(height - 2), random.randrange(width - 2)
        window = x[:, :, top : top + 3, left : left + 3]
        window.copy_(window.mean((2, 3), keepdim=True))
    return x


def paper_pipeline(network, face, sigma_y=0.15, eta=0.85):
    """IWMF-Diff as released: the filter, then all 20 steps of DDRM at 256 x 256."""

    def resize(x, size):
        return torch.nn.functional.interpolate(x, size, mode="bilinear", antialias=True)

    y = resize(window_filter(face, 0.25).to(network.device), (256, 256))
    alphas = DDPMScheduler().alphas_cumprod
    estimate = y
    for t in range(950, -1, -50):
        sigma, z = float((1 / alphas[t] - 1).sqrt()), torch.randn_like(y)
        if sigma >= sigma_y:
            state = y + (sigma**2 - sigma_y**2) ** 0.5 * z
        else:
            state = estimate + (1 - eta**2) ** 0.5 * sigma * (y - estimate) / sigma_y + eta * sigma * z
        estimate = state - sigma * network(state * float(alphas[t].sqrt()), t).sample
    return resize(estimate, face.shape[2:]).clamp(0, 1).cpu()
