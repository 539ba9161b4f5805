"""Starts twinrun-train for this interpreter's PyTorch, and builds it first if necessary.

With `--locate PRODUCT` it builds nothing. It prints three fields, separated by tabs: PyTorch's
version, its folder, and the compiler that would build the product, or "-" if the product exists.
Exit status 2 comes with an error message; status 3 means that there is no PyTorch.
"""

import os
import sys

from twinrun.kit import Kit
from twinrun.pytorch import BuildError, NoTorchError, PyTorch


def locate(pytorch: PyTorch, product: str) -> None:
    kit = Kit(pytorch)
    compiler = "-" if kit.has(product) else kit.compiler.find()
    print(pytorch.version, pytorch.folder, compiler, sep="\t")


def become_trainer(pytorch: PyTorch, arguments: list[str]) -> None:
    trainer = Kit(pytorch).trainer()
    # The trainer has no run path, since each user keeps PyTorch somewhere else.
    folders = [str(pytorch.cpu_libraries()[0].parent), os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
    try:
        os.execv(trainer, [str(trainer), *arguments])
    except OSError as error:
        raise BuildError(f"Cannot start {trainer}: {error.strerror}.") from error


def main(arguments: list[str]) -> int:
    try:
        if arguments[:1] == ["--locate"]:
            locate(PyTorch(), arguments[1])
        else:
            become_trainer(PyTorch(), arguments)
    except BuildError as error:
        print(error, file=sys.stderr)
        return 3 if isinstance(error, NoTorchError) else 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
