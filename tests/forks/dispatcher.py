"""Runs a command in which `tests/forks/python` works: dispatcher.py PYTHON COMMAND…

Importing PyTorch takes five seconds, and most test programs then run for a tenth of one. So a
server imports it once, and each program runs in a fork of that server:

    twinrun ─starts─► python (client.py) ─asks─► dispatcher ─picks─► server.py ─forks─► program

The fork takes the client's arguments, variables, folder and standard streams. It loads the probe
and gets the run's private files as a new process would, but through the preloaded library alone:
it is no descendant of the launcher, so the seccomp filter does not apply to it.
"""

import marshal
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
# The loader, Python or PyTorch reads these as it starts, so each setting has servers of its own.
READ_AT_START = re.compile(
    "LD_|MALLOC_|PYTHON(?!PATH)|OMP_|MKL_|OPENBLAS_|ONEDNN_|ATEN_|TORCH|PYTORCH|TRITON_|CUDA_"
    "|TWINRUN_SIMULATED_|(HOME|TMPDIR|XDG_CACHE_HOME)$"
)
# The first would start the probe in the server. The launcher kills what has the second.
FOR_FORKS_ONLY = {"PYTHONPATH", "TWINRUN_JOURNAL"}
# From then on two take turns, so that twins differ in hash seeds and addresses, as real ones do.
REQUESTS_FOR_A_SECOND_SERVER = 8
MOST_SERVERS = 8  # Each takes about 400 MB.
LARGEST_REQUEST = 1 << 20

Setting = frozenset[tuple[str, str]]


class Server:
    """It ends when `requests` is closed, once it has served those that are waiting."""

    def __init__(self, python: str, variables: dict[str, str]) -> None:
        self.requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        # The probe hides the frames of a file whose name is in angle brackets.
        code = f"exec(compile({(HERE / 'server.py').read_text()!r}, '<fork server>', 'exec'))"
        with theirs:
            self.process = subprocess.Popen(
                [python, "-c", code, str(theirs.fileno())],
                env={name: variables[name] for name in variables if name not in FOR_FORKS_ONLY},
                cwd="/",
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )


class Dispatcher:
    def __init__(self, python: str) -> None:
        self._python = python
        self._requests: Counter[Setting] = Counter()
        # By setting and turn. The one that was used last comes last.
        self._servers: dict[tuple[Setting, int], Server] = {}
        self._retired: list[Server] = []

    def serve(self, listener: socket.socket) -> None:
        """Returns when the listener is shut down."""
        while True:
            try:
                client, _ = listener.accept()
            except OSError:
                break
            # A test may kill a client at any moment, which must not affect the next one.
            with client, suppress(OSError, EOFError):
                self._pass_on(client)
        for server in (*self._servers.values(), *self._retired):
            server.requests.close()
            server.process.wait()

    def _pass_on(self, client: socket.socket) -> None:
        request, streams, _, _ = socket.recv_fds(client, LARGEST_REQUEST, 3)
        try:
            server = self._server_for(marshal.loads(request)[2])
            socket.send_fds(server.requests, [request], [client.fileno(), *streams])
        finally:
            for stream in streams:
                os.close(stream)

    def _server_for(self, variables: dict[str, str]) -> Server:
        setting = frozenset(each for each in variables.items() if READ_AT_START.match(each[0]))
        self._requests[setting] += 1
        count = self._requests[setting]
        key = setting, count % 2 if count > REQUESTS_FOR_A_SECOND_SERVER else 0
        server = self._servers.pop(key, None)
        if server is None or server.process.poll() is not None:
            server = Server(self._python, variables)
        self._servers[key] = server
        if len(self._servers) > MOST_SERVERS:
            self._retired.append(self._servers.pop(next(iter(self._servers))))
            self._retired[-1].requests.close()
        return server


@contextmanager
def forks_of(python: str) -> Iterator[dict[str, str]]:
    """Gives the variables that `tests/forks/python` needs."""
    with (
        tempfile.TemporaryDirectory(prefix="forks") as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener,
    ):
        listener.bind(f"{folder}/socket")
        listener.listen()
        thread = threading.Thread(target=Dispatcher(python).serve, args=[listener])
        thread.start()
        try:
            yield {"FORKS_PYTHON": python, "FORKS_SOCKET": f"{folder}/socket"}
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


if __name__ == "__main__":
    with forks_of(sys.argv[1]) as added:
        sys.exit(subprocess.call(sys.argv[2:], env=os.environ | added))
