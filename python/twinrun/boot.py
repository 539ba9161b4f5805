"""Runs in every Python process of a run, before the user's program begins."""

from __future__ import annotations

import os

from twinrun.interpreter.imports import after_import


def _start_probe() -> None:
    from twinrun.attach.start import start

    start()


def boot() -> None:
    if os.environ.get("TWINRUN_JOURNAL"):
        # A program may make a generator or list a folder before it imports torch.
        from twinrun.inputs.listings import follow_listings
        from twinrun.inputs.seeds import follow_host_generators

        follow_host_generators()
        follow_listings()
    after_import("torch", _start_probe)
