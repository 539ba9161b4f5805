"""A session's numbers as NumPy arrays.

They come from the program's exports and not straight from the HDF5 file, because the program checks
their digests. Data that was lost reads as zeros, which would look equal in both runs.
"""

from __future__ import annotations

import csv
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinrun.api.program import Option, PathLike, call
from twinrun.api.report import Report

# Columns of equal length, by name. `pandas.DataFrame` accepts this directly.
Table = dict[str, NDArray[Any]]

_TYPES = {"F": "<f", "I": "<i", "U": "<u"}


def _column(name: str, cells: Sequence[str]) -> NDArray[Any]:
    if name == "step":
        return np.array(cells, dtype=np.int64)
    if name == "emulated":
        return np.array([cell == "true" for cell in cells], dtype=bool)
    if name in ("layer", "role", "measure") or re.fullmatch("(?![ab]_).+_measure", name):
        # The CSV puts an apostrophe before text that a spreadsheet would take for a formula.
        return np.array([re.sub("^'(?= *[-=+@])", "", cell) for cell in cells], dtype=str)
    return np.array([cell or "nan" for cell in cells], dtype=np.float64)


def _array(dtype: str, values: bytes) -> NDArray[Any]:
    if dtype == "BF16":  # NumPy lacks this type, which is the upper half of a float32.
        return (np.frombuffer(values, "<u2").astype(np.uint32) << 16).view(np.float32)
    name = "?" if dtype == "BOOL" else f"{_TYPES[dtype[0]]}{int(dtype[1:]) // 8}"
    return np.frombuffer(values, name).copy()


class Session:
    """Further keywords are the options of `twinrun export`, as in `range="0:99"`."""

    def __init__(self, path: PathLike) -> None:
        self.report = Report(call("report", "--json", Path(path).absolute(), is_quiet=True))

    def losses(self, **options: Option) -> Table:
        """`step`, and each loss as `a_NAME` and `b_NAME`. A step that lacks one has NaN."""
        return self._table("loss", options)

    def growth(self, **options: Option) -> Table:
        """For each `step`, how far apart the loss and all outputs, gradients and weights are."""
        return self._table("growth", options)

    def distances(self, view: str | None = None, **options: Option) -> Table:
        """A row for each `step`, `layer` and `role` of one view of the heat map."""
        return self._table("layers", {"view": view, **options})

    def tensors(
        self, layer: str | None = None, role: str | None = None, step: int | None = None
    ) -> dict[str, NDArray[Any]]:
        """One layer's tensor under the keys `a` and `b`, for each run that has stored it.

        For any argument that is None, twinrun picks a value at which the tensor differs. bfloat16
        comes as float32, without loss.
        """
        options: dict[str, Option] = {"layer": layer, "role": role, "step": step}
        with self._exported("tensor", "safetensors", options) as file, file.open("rb") as stream:
            header = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
            values = stream.read()
        return {
            run: _array(of["dtype"], values[slice(*of["data_offsets"])]).reshape(of["shape"])
            for run, of in header.items()
            if run != "__metadata__"
        }

    def __repr__(self) -> str:
        return f"twinrun.Session({str(self.report.session)!r})"

    def _repr_html_(self) -> str:
        return self.report.embedded_page()

    @contextmanager
    def _exported(self, plot: str, extension: str, options: dict[str, Option]) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            self.report.export(file := Path(folder, f"{plot}.{extension}"), plot, **options)
            yield file

    def _table(self, plot: str, options: dict[str, Option]) -> Table:
        with (
            self._exported(plot, "csv", options) as file,
            file.open(encoding="utf-8", errors="replace", newline="") as text,
        ):
            columns = zip(*csv.reader(text), strict=True)
            return {column[0]: _column(column[0], column[1:]) for column in columns}
