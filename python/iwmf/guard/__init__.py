"""A model behind a purifier. Its names are also those of `iwmf` itself."""

from ._calibration import Calibration, Rate
from ._guard import Guard
from ._results import Classification, Screening, Verdict

__all__ = ["Calibration", "Classification", "Guard", "Rate", "Screening", "Verdict"]
