"""Sessions and exports hold no credentials, and reports to pass on name no home folder."""

import gzip
import pickle
import shutil
from pathlib import Path

import pytest
from conftest import PYTHON

HERE = Path(__file__).parent.resolve()
COMMAND = [PYTHON, "train.py", "--token", "MADEUP3", "--db-password=4'MADEUP"]
REPORTS = ["md", "html", "csv", "svg"]


def all_texts(twinrun, session):
    for extension in REPORTS:
        twinrun("export", session, "--plot", "summary", "-o", f"report.{extension}")
        yield (twinrun.folder / f"report.{extension}").read_text()
    yield twinrun("report", session, status=None).stdout
    yield twinrun("report", session, "--json", status=None).stdout


@pytest.mark.parametrize("ending", ["well", "fail"])
def test_nothing_that_is_stored_or_printed_has_a_secret(twinrun, ending):
    shutil.copy(HERE / "programs/with_secrets.py", twinrun.folder / "train.py")
    other = ["--command-b", f"API_KEY=MADEUP5 {PYTHON} train.py --token MADEUP6"]
    words = ["run", *other, "-o", "s.h5", "--", *COMMAND, ending]
    done = twinrun(*words, SERVICE_TOKEN="MADEUP7", status=1 if ending == "well" else 2)
    assert b"MADEUP" not in (twinrun.folder / "s.h5").read_bytes()
    for text in (done.stdout, done.stderr, *all_texts(twinrun, "s.h5")):
        assert "MADEUP" not in text
    if ending == "well":
        assert '"password": "[secret-' in done.stdout
        assert '"eos_token": "</s>"' in done.stdout
        runs = twinrun.report("report", "s.h5")["runs"]
        assert len({runs[0]["command"][3], runs[1]["command"][-1]}) == 2


def test_a_session_from_before_masking_is_masked_when_it_is_read(twinrun):
    stored = gzip.decompress((HERE / "fixtures/unmasked.gz").read_bytes())
    assert b"MADEUP3" in stored
    (twinrun.folder / "old.h5").write_bytes(stored)
    twinrun("compare", "old.h5", "-o", "new.h5", status=1)
    assert b"MADEUP" not in (twinrun.folder / "new.h5").read_bytes()
    for text in all_texts(twinrun, "old.h5"):
        assert "MADEUP" not in text


def test_a_checkpoints_secret_strings_are_compared_and_not_stored(twinrun):
    for name in "ab":
        state = {
            "args": {"hub_token": f"MADEUP-{name}", "name": "kept"},
            "argv": ["train.py", "--password", "MADEUP word"],
            "note": "see https://me:MADEUP@host.invalid/",
        }
        (twinrun.folder / f"{name}.pkl").write_bytes(pickle.dumps(state))
    assert (
        "first in args.hub_token"
        in twinrun("compare", "a.pkl", "b.pkl", "-o", "s.h5", status=1).stdout
    )
    stored = (twinrun.folder / "s.h5").read_bytes()
    assert b"MADEUP" not in stored
    assert b"kept" in stored


LISTING = """
import os, sys, torch
torch.manual_seed(0)
names = os.listdir(sys.argv[1])
torch.nn.Linear(1, 1)(torch.tensor([float(len(names[0]))]))
"""


def test_a_report_to_pass_on_has_no_home_folder_and_no_listed_name(twinrun):
    twinrun.env["HOME"] = str(twinrun.folder)
    (twinrun.folder / "train.py").write_text(LISTING)
    for run, patient in (("a", "patient-ada"), ("b", "patient-grace")):
        (twinrun.folder / run / patient).mkdir(parents=True)
    script = twinrun.folder / "train.py"
    words = ["run", "--command-b", f"{PYTHON} {script} b", "-o", "s.h5", "--", PYTHON, script, "a"]
    assert "patient-ada" in twinrun(*words, status=1).stdout
    for text in list(all_texts(twinrun, "s.h5"))[: len(REPORTS)]:
        assert "patient" not in text
        assert str(twinrun.folder) not in text
        assert "~/train.py" in text
