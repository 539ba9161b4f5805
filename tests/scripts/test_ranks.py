"""A difference is blamed on the rank where it began, and no rank goes uncompared."""

import shlex

import pytest
from script_support import PYTHON, command

pytestmark = [pytest.mark.cpu_only, pytest.mark.usefixtures("common_folder")]

LATE_RANK = """
import os, time, torch
is_late = os.environ["RANK"] == "1"
time.sleep(0.5 * is_late)
torch.manual_seed(0)
model = torch.nn.Linear(4, 1)
model(torch.tensor([1.0 + (is_late and os.environ["SIDE"] == "b")] * 4)).backward()
torch.optim.SGD(model.parameters(), lr=0.1).step()
"""


def twins(ranks, world_size, *words):
    """Each rank says that it is alone on its node, as under `srun torchrun --nnodes`."""
    world = f"WORLD_SIZE={world_size} LOCAL_WORLD_SIZE=1 GLOO_SOCKET_IFNAME=lo"
    launcher = ["sh", "-c", f'for rank in {ranks}; do RANK=$rank {world} "$@" & done; wait', "sh"]
    line = shlex.join(map(str, [*launcher, *words]))
    return ["--no-zoom", "-o", "s.h5", "--command-b", f"SIDE=b {line}", "--", *launcher, *words]


@pytest.mark.parametrize(
    "way", ["pipeline", "schedule", "ring", "any_sender", "subgroups", "inside_an_op"]
)
def test_the_rank_that_passes_a_difference_on_is_blamed_and_not_those_that_get_it(twinrun, way):
    words = twins("0 1 2", 3, *command("exchanges.py", way)[1:])
    origins = twinrun.report("run", *words, SIDE="a")["origins"]
    assert [(each["rank"], each["op"]) for each in origins] == [(1, "test::racing_sum")]


def test_a_node_that_starts_late_is_compared_and_one_that_never_shows_gives_no_all_clear(twinrun):
    (twinrun.folder / "train.py").write_text(LATE_RANK)
    report = twinrun.report("run", *twins("0 1", 2, PYTHON, "train.py"), SIDE="a")
    assert report["first_difference"]["rank"] == 1

    done = twinrun("run", *twins("0", 2, PYTHON, "train.py"), SIDE="a", status=2)
    assert "some ranks were not recorded" in done.stdout
