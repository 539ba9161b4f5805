"""Sessions of each format version, with the reports that they gave when they were written.

Every later twinrun must open them whole. `fixtures/make.py` adds those of a new version. Never
change the ones that are there.
"""

import gzip
import json
import shutil
import tarfile
from pathlib import Path

import pytest
from conftest import PYTHON

FIXTURES = Path(__file__).parent / "fixtures"
NAMES = sorted(path.name.removesuffix(".h5.gz") for path in FIXTURES.glob("*.h5.gz"))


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


def without_advice(report):
    """Advice is worded when a session is read, so it may improve. It must not go missing."""
    if isinstance(report, dict):
        return {
            key: bool(value) if key == "advice" else without_advice(value)
            for key, value in report.items()
        }
    return list(map(without_advice, report)) if isinstance(report, list) else report


def assert_same_facts(now, then):
    assert without_advice(without_new_fields(now, then)) == without_advice(then)


def report_of(twinrun, *arguments):
    return json.loads(twinrun(*arguments, "--json", status=None).stdout)


@pytest.mark.parametrize("name", NAMES)
def test_it_gives_its_report_and_every_step_still_reads(twinrun, name):
    then = unpack(twinrun, name)
    then.pop("session", None)
    now = report_of(twinrun, "report", "s.h5")
    assert_same_facts(now, then)
    if name.startswith("v1"):  # This version stored its sentences.
        assert without_new_fields(now, then) == then
    if len(then["runs"]) == 2:
        afresh = report_of(twinrun, "compare", "s.h5")
        for field in ("verdict", "steps_compared", "ops_compared", "tensors_compared", "origins"):
            assert_same_facts(afresh[field], then[field])


@pytest.mark.parametrize("name", NAMES)
def test_it_exports_the_same_numbers(twinrun, name):
    unpack(twinrun, name)
    version = name.split("-")[0]
    exports = json.loads(gzip.decompress((FIXTURES / f"{version}-exports.json.gz").read_bytes()))
    assert exports[name]
    for plot, then in exports[name].items():
        twinrun("export", "s.h5", "--plot", plot, "-o", "now.csv")
        assert (twinrun.folder / "now.csv").read_text() == then


@pytest.mark.parametrize(("seed", "verdict"), [("0", "identical"), ("1", "diverged")])
def test_it_compares_with_a_new_recording(twinrun, seed, verdict):
    unpack(twinrun, "v1-one-run")
    shutil.copy(FIXTURES / "train.py", twinrun.folder)
    twinrun("record", "-o", "new.h5", "--", PYTHON, "train.py", SEED=seed)
    report = twinrun.report("compare", "s.h5", "new.h5")
    assert (report["verdict"], report["steps_compared"]) == (verdict, 3)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_journals_that_a_killed_release_left_are_recovered(twinrun, version):
    with tarfile.open(FIXTURES / f"{version}-workspace.tar.gz") as archive:
        archive.extractall(twinrun.folder)
    then = json.loads((FIXTURES / f"{version}-interrupted.json").read_text())
    now = report_of(twinrun, "report", "s.h5")
    assert (now["interrupted"], now["runs"]) == (True, then["runs"])


def test_its_tensors_and_replayed_inputs_still_read(twinrun):
    unpack(twinrun, "v1-recording")
    twinrun("export", "s.h5", "--plot", "tensor", "-o", "t.csv")
    assert ",true," in (twinrun.folder / "t.csv").read_text()
    twinrun("export", "s.h5", "--reproducer", "bug")
    assert (twinrun.folder / "bug/grad_output_0.npy").stat().st_size == 128 + 2 * 16 * 16 * 4
