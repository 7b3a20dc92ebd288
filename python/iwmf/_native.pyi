"""Defined in python/native. A callback is borrowed: whoever passes one keeps it alive."""

import enum
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .guard._callbacks import Progress
from .guard._photos import Photos

_Path: TypeAlias = str | os.PathLike[str]
_Floats: TypeAlias = NDArray[np.float32]
_Pixels = TypeVar("_Pixels", NDArray[np.float32], NDArray[np.uint8])
_Results: TypeAlias = list[tuple[Any, ...]]

version: str
preset_names: list[str]
usual_cutoff: float

class RunOptions:
    def __init__(self, seed: int | None, ids: Sequence[int], threads: int) -> None: ...

def available_cpus() -> int: ...
def image_id(name: bytes) -> int: ...

class FileKind(enum.Enum):
    other = 0
    container = 1
    refused = 2
    photo = 3
    plane = 4
    doubtful = 5

def kind_of_file(name: _Path, start: bytes, size: int) -> FileKind: ...
def ambiguity(kind: FileKind, has_photos: bool) -> str: ...

class Network:
    @property
    def size(self) -> tuple[int, int] | None: ...
    @property
    def size_multiple(self) -> int: ...
    @property
    def channels(self) -> int: ...
    @property
    def betas(self) -> list[float]: ...

class Schedule:
    def __init__(self, betas: Sequence[float]) -> None: ...
    @staticmethod
    def linear() -> Schedule: ...
    @staticmethod
    def scaled_linear() -> Schedule: ...
    @staticmethod
    def cosine() -> Schedule: ...

class PredictionType(enum.Enum):
    noise = 0
    clean = 1
    velocity = 2
    score = 3

class Precision(enum.Enum):
    float32 = 0
    int16 = 3

class Student(enum.Enum):
    balanced = 0
    fast = 1

class InstructionSet(enum.Enum):
    """The other members are those that this processor has."""

    baseline = 0

class LoadOptions:
    instruction_set: InstructionSet | None
    size: tuple[int, int] | None
    any_size: bool
    precision: Precision
    variant: str
    prefix: str | None
    config: _Path
    groups: int | None
    head_width: int | None
    heads: int | None
    up_heads: int | None
    new_attention_order: bool
    schedule: Schedule | None
    prediction: PredictionType | None
    max_parameters: int

class NetworkSettings:
    schedule: Schedule
    prediction: PredictionType
    size: tuple[int, int] | None
    size_multiple: int
    channels: int
    batch_pixels: int
    learned_variance: bool

def is_builtin_model(model: _Path) -> bool: ...
def is_onnx_model(model: _Path) -> bool: ...
def fetch_model_files(files: Sequence[str], variant: str, fetch: Callable[[str], _Path]) -> Path: ...
def open_network(model: _Path, options: LoadOptions) -> Network: ...
def student_sigma(student: Student) -> float: ...
def builtin_weights(student: Student | None = None) -> dict[str, _Floats]:
    """Flat and row-major, under the names of diffusers' UNet2DModel."""

def read_network_settings(file: _Path, options: LoadOptions) -> NetworkSettings: ...
def function_network(
    predict: Callable[[_Floats, int], tuple[_Floats, _Floats | None]], settings: NetworkSettings
) -> Network: ...

class ModelNeed(enum.Enum):
    none = 0
    network = 1
    folder = 2

class SettingInfo:
    @property
    def name(self) -> str: ...
    @property
    def help(self) -> str: ...
    @property
    def choices(self) -> list[str]: ...
    @property
    def usual(self) -> bool | int | float | str | list[int] | None: ...

class MethodInfo:
    @property
    def name(self) -> str: ...
    @property
    def help(self) -> str: ...
    @property
    def settings(self) -> list[SettingInfo]: ...

class MethodRequest:
    def __init__(self, method: str, preset: str, settings: Sequence[tuple[str, str]], reserved: Sequence[str]) -> None:
        """Messages put an underscore after the names in `reserved`."""

class Method:
    @property
    def name(self) -> str: ...
    def settings_json(self) -> str: ...
    def scales(self, image: tuple[int, int], /) -> list[tuple[int, int]]: ...
    def purify(self, images: _Pixels, options: RunOptions) -> _Pixels: ...

def scales_for(image: Sequence[int], size: int | None, multiscale: bool) -> list[tuple[int, int]]: ...
def methods() -> list[MethodInfo]: ...
def check_request(request: MethodRequest) -> ModelNeed: ...
def make_method(request: MethodRequest, network: Network | None, folder: _Path, opener: object) -> Method: ...

class CertifySettings:
    selection_draws: int
    draws: int
    alpha: float

def certify(
    network: Network,
    image: _Floats,
    decide: Callable[[_Floats], int],
    sigma: float | None,
    settings: CertifySettings,
    options: RunOptions,
) -> tuple[int | None, float, float, int]: ...

class CalibrationSettings:
    false_accepts: float
    false_alarms: float
    false_rejects: float
    size: tuple[int, int] | None
    embeddings: bool
    noise_test: bool | None
    threshold: float | None
    cameras: bool

class Calibration:
    @staticmethod
    def load(file: _Path) -> Calibration: ...
    @staticmethod
    def from_json(text: str) -> Calibration: ...
    def to_json(self) -> str: ...
    def save(self, file: _Path) -> None: ...

class Gallery:
    def __init__(self, width: int, probe: Sequence[float], /) -> None: ...
    @staticmethod
    def load(file: _Path, /) -> Gallery: ...
    def save(self, file: _Path, /) -> None: ...
    def add(self, person: str, templates: _Floats, /) -> None: ...
    def merge(self, other: Gallery, /) -> None: ...
    def remove(self, person: str, /) -> None: ...
    def only(self, person: str, /) -> Gallery: ...
    def contains(self, person: str, /) -> bool: ...
    def size(self) -> int: ...
    def owners(self) -> list[str]: ...
    def people(self) -> list[str]: ...
    def model(self) -> tuple[int, list[float]]: ...
    def templates(self) -> _Floats: ...

class Guard:
    """A result is a tuple of the fields of its class in guard/_results.py."""

    @property
    def sets_students_aside(self) -> bool: ...
    @property
    def calibration(self) -> Calibration: ...
    def calibrated(
        self,
        photos: Photos,
        genuine: Photos | None,
        people: list[str] | None,
        settings: CalibrationSettings,
        options: RunOptions,
        progress: Progress | None,
    ) -> Guard: ...
    def refreshed(
        self, photos: Photos, settings: CalibrationSettings, options: RunOptions, progress: Progress | None
    ) -> Guard: ...
    def enrol(self, photos: Photos, people: list[str] | None) -> Any: ...
    def match(self, presented: Photos, enrolled: Gallery | _Floats, search: bool, options: RunOptions) -> _Results: ...
    def classify(self, images: Photos, options: RunOptions) -> _Results: ...
    def screen(self, images: Photos, purified: Photos | None, options: RunOptions) -> _Results: ...

def make_guard(
    model: Callable[[_Floats], _Floats],
    size: tuple[int, int] | None,
    purifier: Method | Callable[[_Floats, int, list[int]], _Floats],
    calibration: Calibration | None,
    hardened: Callable[[_Floats], _Floats] | None,
    detector: Callable[[_Floats], _Floats] | None,
) -> Guard: ...
def align(image: _Floats, face: _Floats, size: tuple[int, int], /) -> _Floats: ...

camera_names: list[str]

def through_camera(camera: int, rgb: _Floats, image_id: int, /) -> _Floats: ...

class Degradation:
    @staticmethod
    def identity(shape: Sequence[int], /) -> Degradation: ...
    @staticmethod
    def greyscale(shape: Sequence[int], /) -> Degradation: ...
    @staticmethod
    def inpainting(shape: Sequence[int], mask: _Floats, /) -> Degradation: ...
    @staticmethod
    def blur(
        shape: Sequence[int], vertical: Sequence[float], horizontal: Sequence[float], cutoff: float, /
    ) -> Degradation: ...
    @staticmethod
    def block_downscale(shape: Sequence[int], factor: int, /) -> Degradation: ...
    @staticmethod
    def bicubic_downscale(shape: Sequence[int], factor: int, cutoff: float, /) -> Degradation: ...
    @staticmethod
    def walsh_hadamard(shape: Sequence[int], share: float, seed: int, /) -> Degradation: ...
    @staticmethod
    def dense(shape: Sequence[int], matrix: NDArray[np.float64], /) -> Degradation: ...
    @property
    def image_shape(self) -> list[int]: ...
    @property
    def measurement_shape(self) -> list[int]: ...
    def degrade(self, image: NDArray[Any]) -> _Floats: ...
    def pseudo_inverse(self, measurement: NDArray[Any]) -> _Floats: ...

def gaussian_kernel(deviation: float) -> list[float]: ...

class DdrmSettings:
    sigma: float
    steps: int
    eta: float
    eta_b: float
    timesteps: list[int]

def restore(
    network: Network, degradation: Degradation, measurement: _Floats, settings: DdrmSettings, options: RunOptions
) -> _Floats: ...
