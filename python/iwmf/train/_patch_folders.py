"""The patch U-Net that training starts from."""

from pathlib import Path

from .. import Purifier
from .._errors import ModelError
from ..torch._builtin import builtin_unet
from ..torch._patch_unet import PatchUnet, holds_patch_unet, load_patch_unet


def open_patch_unet(start: str | Path) -> PatchUnet:
    if start == "builtin" and isinstance(builtin := builtin_unet(), PatchUnet):
        return builtin
    if not holds_patch_unet(Path(start)):
        raise ModelError(f"{start}: this is not a folder that iwmf-train-patch or iwmf-fit wrote")
    Purifier(model=Path(start))  # says what is wrong with a damaged one
    return load_patch_unet(Path(start))
