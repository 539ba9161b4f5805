"""Makes the GPU the default device of every program, so that the script tests can run there too."""

import runpy
from pathlib import Path

PROBE = Path(__file__).parents[3] / "python/twinrun"


def move_to_the_gpu():
    import torch

    torch.set_default_device("cuda")


runpy.run_path(str(PROBE / "interpreter/imports.py"))["after_import"]("torch", move_to_the_gpu)
