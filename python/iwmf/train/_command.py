"""The commands. A trainer is a module with a docstring for its help, `add_arguments(parser)` and `train(args)`."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from .._errors import Error, needing_extra

TRAINERS = {"diffusion": "a small diffusion model", "avae": "A-VAE, on faces", "pin": "PIN, on faces"}
BFLOAT16_HELP = "faster with AVX-512 BF16 or a GPU, else far slower"


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"it must be 1 or more, but is {text}")
    return int(text)


def run_trainer(program: str, module: str, arguments: list[str] | None = None) -> None:
    try:
        with needing_extra("train", "it"):
            trainer = import_module(module)
            parser = argparse.ArgumentParser(
                program, description=trainer.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
            )
            trainer.add_arguments(parser)
            parser.add_argument("-o", "--output", type=Path, required=True, help="the model folder to write")
            parser.add_argument("--seed", type=int, default=0)
            import_module("torch").set_flush_denormal(True)  # they can slow a step many times over
            trainer.train(parser.parse_args(arguments))
    except (Error, OSError) as error:
        sys.exit(f"{program}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def main() -> None:
    """`iwmf-train WHAT`, which reads `sys.argv`."""
    parser = argparse.ArgumentParser("iwmf-train", description="Trains a model for `purify --model`.")
    trainers = parser.add_subparsers(dest="what", metavar="WHAT", required=True)
    for name, summary in TRAINERS.items():
        trainers.add_parser(name, help=summary)
    what = parser.parse_args(sys.argv[1:2]).what
    run_trainer(f"iwmf-train {what}", f"{__package__}._{what}", sys.argv[2:])


def harden_command() -> None:
    """`iwmf-harden`, which reads `sys.argv`."""
    run_trainer("iwmf-harden", f"{__package__}._harden")
