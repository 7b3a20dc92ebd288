"""A model behind a purifier. Its names are also those of `iwmf` itself."""

from ._align import align
from ._calibration import Calibration, Rate
from ._gallery import Gallery
from ._guard import Guard
from ._results import Classification, Screening, Verdict

__all__ = ["Calibration", "Classification", "Gallery", "Guard", "Rate", "Screening", "Verdict", "align"]
