"""Sessions of each format version, with the reports that they gave when they were written.

Every later twinrun must open them whole. Add fixtures for a new version, and never change these.
"""

import gzip
import json
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
NAMES = ["v1-recording", "v1-fix", "v1-log", "v1-checkpoint"]


def unpack(twinrun, name):
    (twinrun.folder / "s.h5").write_bytes(
        gzip.decompress((FIXTURES / f"{name}.h5.gz").read_bytes())
    )
    return json.loads((FIXTURES / f"{name}.json").read_text())


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_fields(now[key], then[key]) for key in now.keys() & then.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [without_new_fields(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("name", NAMES)
def test_it_gives_its_report_and_every_step_still_reads(twinrun, name):
    then = unpack(twinrun, name)
    assert without_new_fields(twinrun.report("report", "s.h5"), then) == then
    afresh = twinrun.report("compare", "s.h5")
    for field in ("verdict", "steps_compared", "ops_compared", "tensors_compared"):
        assert afresh[field] == then[field]


def test_its_tensors_and_replayed_inputs_still_read(twinrun):
    unpack(twinrun, "v1-recording")
    twinrun("export", "s.h5", "--plot", "tensor", "-o", "t.csv")
    assert ",true," in (twinrun.folder / "t.csv").read_text()
    twinrun("export", "s.h5", "--reproducer", "bug")
    assert (twinrun.folder / "bug/grad_output_0.npy").stat().st_size == 128 + 2 * 16 * 16 * 4
