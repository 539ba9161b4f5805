"""Imports PyTorch, and runs each program that the dispatcher sends in a fork: server.py SOCKET"""

import atexit
import ctypes
import gc
import importlib.util
import marshal
import os
import select
import signal
import socket
import struct
import sys
import threading
import weakref
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

LARGEST_REQUEST = 1 << 20
PT_LOAD = 1

Request = tuple[list[str], str, dict[str, str]]


def zeroed_data_of(library: str) -> list[tuple[int, int]]:
    """The address and size of a loaded library's static variables that start as zeros."""
    mappings = Path("/proc/self/maps").read_text().splitlines()
    base = next((int(each.split("-")[0], 16) for each in mappings if each.endswith(library)), 0)
    if not base:
        return []
    table, entry_size, count = struct.unpack("<32xQ14xHH", ctypes.string_at(base, 58))
    entries = (ctypes.string_at(base + table + at * entry_size, 48) for at in range(count))
    segments = (struct.unpack("<I12xQ8xQQ", entry) for entry in entries)
    return [
        (base + address + in_file, in_memory - in_file)
        for kind, address, in_file, in_memory in segments
        if kind == PT_LOAD
    ]


def wait_for_request(requests: socket.socket) -> Request:
    """Returns only in a fork, which has the client's standard streams."""
    while True:
        message, descriptors, _, _ = socket.recv_fds(requests, LARGEST_REQUEST, 4)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        if not message:
            os._exit(0)
        if os.fork() == 0:
            break
        for descriptor in descriptors:
            os.close(descriptor)
    requests.close()
    for number, stream in enumerate(descriptors[1:]):
        os.dup2(stream, number)
        os.close(stream)
    with socket.socket(fileno=descriptors[0]) as client:
        fork_and_watch(client)
    request: Request = marshal.loads(message)
    return request


def fork_and_watch(client: socket.socket) -> None:
    """Returns in the new process. This one stays behind, to tie its fate to the client's."""
    has_ended, alive = os.pipe()
    signal.signal(signal.SIGCHLD, lambda *_: os.write(alive, b"x"))
    if (program := os.fork()) == 0:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.setpgid(0, 0)
        os.close(has_ended)
        os.close(alive)
        return
    with suppress(OSError):
        os.setpgid(program, program)  # In both processes, since either may run first.
        while has_ended not in select.select([client.fileno(), has_ended], [], [])[0]:
            number = client.recv(1)
            os.killpg(program, number[0] if number else signal.SIGKILL)
        client.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(program, 0)[1]))
    os._exit(0)


def start_like_python(arguments: list[str]) -> tuple[str, ModuleType]:
    """Sets the path and the arguments up, and returns the program's text and its empty module."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    del sys.path[0]
    sys.path[:0] = [
        str(Path(each).absolute()) for each in os.getenv("PYTHONPATH", "").split(":") if each
    ]
    sys.argv = ["-c", *arguments[2:]] if arguments[0] == "-c" else arguments
    importlib.invalidate_caches()
    sys.modules.pop("sitecustomize", None)
    if importlib.util.find_spec("sitecustomize"):
        importlib.import_module("sitecustomize")
    if arguments[0] == "-c":
        sys.path.insert(0, "")
        return arguments[1], main
    script = Path(arguments[0]).absolute()
    sys.path.insert(0, str(script.resolve().parent))
    main.__file__, main.__loader__ = str(script), SourceFileLoader("__main__", str(script))
    return script.read_text(), main


def status_of(text: str, main: ModuleType) -> int:
    try:
        exec(compile(text, getattr(main, "__file__", "<string>"), "exec"), vars(main))
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException as error:
        # The first frame is this function's.
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error, error.__traceback__)
        return 1
    return 0


def end_like_python(status: int) -> None:
    """Leaves out only the freeing of all modules, which takes longer than most programs."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def serve(requests: socket.socket) -> None:
    given = dict(os.environ)
    gc.disable()
    import numpy.random
    import torch
    import torch._dynamo  # Every optimizer imports it.

    gc.freeze()  # Or each fork would copy all of PyTorch's objects when it collects its garbage.
    gc.enable()
    set_by_imports = dict(os.environ.items() - given.items())
    private_files_state = zeroed_data_of("/libtwinrun_files.so")

    arguments, folder, variables = wait_for_request(requests)
    os.environ.clear()
    os.environ.update(variables | set_by_imports)
    # The library still shows the files of the run that this server was started for. It reads
    # TWINRUN_FILES again once its static variables are back in their first state.
    for address, size in private_files_state:
        ctypes.memset(address, 0, size)
    os.chdir(folder)
    torch.default_generator.seed()
    numpy.random.seed()
    # The imports' finalizers would remove folders that the other forks still use.
    weakref.finalize._registry.clear()  # type: ignore[attr-defined]
    end_like_python(status_of(*start_like_python(arguments)))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
