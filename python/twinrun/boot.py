"""Runs in every Python process of a run, before the user's program begins."""

from __future__ import annotations

import os

from twinrun.interpreter.imports import after_import


def _start_probe() -> None:
    from twinrun.attach.start import start

    start()


def _follow_inputs() -> None:
    """A program may make a generator or read the clock before it imports torch."""
    from twinrun.inputs.listings import follow_listings
    from twinrun.inputs.processes import follow_processes
    from twinrun.inputs.seeds import follow_host_generators
    from twinrun.inputs.surroundings import follow_surroundings
    from twinrun.inputs.tape import tape
    from twinrun.interpreter.places import owner_of
    from twinrun.probe.settings import setting

    owner_of(__file__)  # Its first call loads modules that would call the hooks, which call it.
    follow_host_generators()
    follow_listings()
    follow_surroundings()
    follow_processes()
    if tape.is_on:
        from twinrun.inputs.pools import follow_pools

        tape.follow_forks()
        follow_pools()
    if setting("FOLLOWS_IDENTITIES"):
        from twinrun.inputs.identities import follow_identities

        follow_identities()
    if setting("FOLLOWS_VARIABLES"):
        from twinrun.inputs.variables import follow_variables

        follow_variables()


def boot() -> None:
    if os.environ.get("TWINRUN_JOURNAL"):
        _follow_inputs()
    after_import("torch", _start_probe)
