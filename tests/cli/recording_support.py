import struct
import time
from pathlib import Path

from conftest import is_running

ENDLESS = ["interpolate", "--set", "blocks=3", "--steps", 10**6, "--kernels", "deterministic"]


def wait_for(condition):
    deadline = time.monotonic() + 300  # Only ends a test that hangs.
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def whole_steps(journal):
    """Counts the frames that are steps, without twinrun's own reader."""
    content, count = journal.read_bytes(), 0
    at = content.find(b"\n") + 1
    while at + 24 <= len(content):
        kind, size = struct.unpack_from("<QQ", content, at)
        at += 24 + size
        count += kind == 4 and at <= len(content)
    return count


def journals(twinrun):
    return sorted(twinrun.folder.glob("s.h5.partial-*/?.journal"))


def start_recording(twinrun, *target):
    launcher = twinrun.start("run", "--budget", "2MB", "-o", "s.h5", *target or ENDLESS)
    wait_for(lambda: len(journals(twinrun)) == 2 and all(map(whole_steps, journals(twinrun))))
    return launcher


def children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def kill_launcher(launcher):
    runs = children_of(launcher)
    launcher.kill()
    launcher.communicate()
    wait_for(lambda: not any(map(is_running, runs)))
