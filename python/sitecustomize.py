"""Python imports this as it starts, because twinrun puts its folder on PYTHONPATH.

It starts the probe when torch is imported, and hands over to the sitecustomize that it hides.
"""

import importlib.machinery
import importlib.util
import os
import sys

from twinrun.imports import after_import


def _start_probe() -> None:
    from twinrun.start import start

    start()


def _run_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)  # noqa: PTH120 (pathlib would slow every Python's start)
    elsewhere = [folder for folder in sys.path if folder != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, elsewhere)
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if os.environ.get("TWINRUN_JOURNAL"):
    # A program may make a generator or list a folder before it imports torch.
    from twinrun.listings import follow_listings
    from twinrun.seeds import follow_host_generators

    follow_host_generators()
    follow_listings()
after_import("torch", _start_probe)
_run_hidden_sitecustomize()
