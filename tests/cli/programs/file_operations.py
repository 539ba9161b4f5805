"""Does random things to the files in the current folder, and prints what it finds.

file_operations.py SEED COUNT WAY [no-links], where WAY is `library` for Python's own functions, or
`direct` for system calls that bypass the C library. With `no-links` it makes no hard links. The
same arguments give the same lines on any disk.
"""

# pathlib would tidy the odd paths that this is meant to try.
# ruff: noqa: PTH109, PTH110, PTH115, PTH116, PTH123

import ctypes
import errno
import mmap
import os
import random
import shutil
import stat
import sys
from pathlib import Path

NAMES = ["a", "b", "c", "d"]
LIBC = ctypes.CDLL("libc.so.6", use_errno=True)
NUMBERS = {"open": 2, "access": 21, "truncate": 76, "rename": 82, "mkdir": 83, "rmdir": 84}
NUMBERS |= {"link": 86, "unlink": 87, "symlink": 88, "chmod": 90}
ROOT = Path.cwd()
chance = random.Random(int(sys.argv[1]))


def call(name, *arguments):
    if sys.argv[3] == "library":
        return getattr(os, name)(*arguments)
    plain = (os.fsencode(each) if isinstance(each, str) else each for each in arguments)
    if (result := LIBC.syscall(NUMBERS[name], *plain)) < 0:
        raise OSError(ctypes.get_errno(), name)
    return result


def relative_path():
    return "/".join(chance.choices(NAMES, k=chance.choice([1, 1, 2, 2, 3])))


def any_path():
    start = chance.choice(["", "", "", "./", f"{ROOT}/", f"../{ROOT.name}/"])
    return start + relative_path() + ("/" if chance.random() < 0.1 else "")


def write(flags):
    with open(call("open", any_path(), flags, 0o644), "wb", buffering=0) as file:
        file.write(chance.randbytes(3).hex().encode())


def write_through_map():
    with open(call("open", any_path(), os.O_RDWR, 0), "r+b") as file:
        if os.fstat(file.fileno()).st_size:
            with mmap.mmap(file.fileno(), 0) as memory:
                memory[0] = ord("M")


def read():
    file = call("open", any_path(), os.O_RDONLY | chance.choice([0, 0, os.O_NOFOLLOW]), 0)
    try:
        return os.read(file, 100)
    finally:
        os.close(file)


def change_through_descriptor():
    file = os.open(any_path(), os.O_RDONLY)
    os.fchmod(file, chance.choice([0o700, 0o755]))
    os.close(file)


def set_time():
    os.utime(path := any_path(), (1, chance.randrange(1000)))
    return os.stat(path).st_mtime


def look_from_inside():
    os.chdir(any_path())
    try:
        return os.path.relpath(os.getcwd(), ROOT), sorted(os.listdir()), os.path.exists("a")
    finally:
        os.chdir(ROOT)


def describe(status):
    return stat.filemode(status.st_mode), stat.S_ISREG(status.st_mode) and status.st_size


def everything():
    """Each entry's kind comes from the listing, and must agree with its status."""
    for folder, folders, files in sorted(os.walk(".")):
        for path in (Path(folder, name) for name in sorted(folders + files)):
            if path.is_symlink():
                yield str(path), os.readlink(path).replace(str(ROOT), "ROOT")
            else:
                yield str(path), describe(path.stat()), path.name in files and path.read_bytes()


OPERATIONS = [
    lambda: write(os.O_WRONLY | os.O_CREAT | os.O_TRUNC),
    lambda: write(os.O_WRONLY | os.O_CREAT | os.O_APPEND),
    lambda: write(os.O_WRONLY | os.O_CREAT | os.O_EXCL),
    lambda: write(os.O_RDWR),
    write_through_map,
    read,
    read,
    change_through_descriptor,
    set_time,
    look_from_inside,
    lambda: call("mkdir", any_path(), 0o755) and None,
    lambda: call("mkdir", any_path(), 0o750) and None,
    lambda: call("rmdir", any_path()),
    lambda: call("unlink", any_path()),
    lambda: call("rename", any_path(), any_path()),
    lambda: call("rename", any_path(), any_path()),
    lambda: "no-links" in sys.argv or call("link", any_path(), any_path()),
    lambda: call("symlink", chance.choice(["", f"{ROOT}/"]) + relative_path(), any_path()),
    lambda: call("truncate", any_path(), 2),
    lambda: call("chmod", any_path(), chance.choice([0o700, 0o750])),
    lambda: describe(os.stat(any_path())),
    lambda: describe(os.lstat(any_path())),
    lambda: sorted(os.listdir(any_path())),
    lambda: os.path.relpath(os.path.realpath(any_path()), ROOT),
    lambda: chance.random() < 0.3 and shutil.rmtree(any_path()),
]

for number in range(int(sys.argv[2])):
    kind = chance.randrange(len(OPERATIONS))
    try:
        result = OPERATIONS[kind]()
    except OSError as error:
        # Where two things are wrong with a call, which of them is reported may differ.
        result = "missing" if kind in (5, 6) and error.errno == errno.ENOENT else "failed"
    print(number, kind, result or None)
print(list(everything()))
