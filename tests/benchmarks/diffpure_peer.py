#!/usr/bin/env python3
"""Usage: diffpure_peer.py IMAGES.npy [COUNT]

How far DiffPure's 100 steps on the native kernels end from the same steps on diffusers' network in PyTorch, with the
same noise. A gap far under the method's own change means that its accuracy does not depend on the kernels.
"""

import sys

import iwmf
import numpy as np
import torch

SETTINGS = {"method": "diffpure", "preset": "paper", "model": "google/ddpm-cifar10-32"}


def levels(a, b):
    return f"{255 * float((a - b).square().mean().sqrt()):.2g}"


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 4
    images = torch.from_numpy(np.load(sys.argv[1])[:count]).permute(0, 3, 1, 2) / 255
    peer = iwmf.torch.Purifier(**SETTINGS)(images, seed=0)
    print("Root mean square differences from PyTorch's result, in levels of 255")
    print("the input:", levels(images, peer))
    for precision in ("float32", "int16"):
        print(f"{precision}:", levels(iwmf.Purifier(**SETTINGS, precision=precision)(images, seed=0), peer))
