"""What twinrun found, as an object."""

from __future__ import annotations

import html
import json
import tempfile
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from twinrun.api.program import Answer, Option, PathLike, TwinrunError, call, flags


@dataclass(frozen=True)
class Difference:
    """Where the runs first differ. A field that does not apply is None, as `op` is for logs."""

    step: int
    phase: str | None
    op: str | None
    module: str | None
    source: str | None
    change_at: str | None
    cause: str | None
    evidence: str | None
    advice: str | None
    certainty: str | None = None


class Report:
    """A report is true only if the command succeeded: the runs were identical, or were fixed, or
    differ by no more than the rounding that was allowed. `report["name"]` is any field of the JSON
    report.
    """

    def __init__(self, answer: Answer) -> None:
        if not answer.output:
            raise answer.error()
        self.data: dict[str, Any] = json.loads(answer.output)
        self.passed = answer.status == 0
        self._version_of_session = self._stat_session()
        # With exit status 2 this is the reason, such as why `strict` failed identical runs.
        self.last_message = answer.last_messages.rpartition("\n")[2]

    @property
    def verdict(self) -> Literal["identical", "diverged", "inconclusive"] | None:
        """Whether the runs are equal in every bit. None for a session with one run."""
        return self.data["verdict"]  # type: ignore[no-any-return]

    @property
    def first_difference(self) -> Difference | None:
        first = self.data["first_difference"]
        return Difference(*(first.get(f.name) for f in fields(Difference))) if first else None

    @property
    def within_rounding(self) -> bool | None:
        """None if rounding was not allowed, or if too few layers could be paired to tell."""
        return (self.data["rounding"] or {}).get("within")

    @property
    def not_observed(self) -> list[str]:
        """Sentences on what the verdict does not cover."""
        return list(self.data["not_observed"] or ())

    @property
    def emulated(self) -> bool:
        return bool(self.data["emulated"])

    @property
    def session(self) -> Path:
        return Path(self.data["session"])

    @property
    def files(self) -> dict[str, Path]:
        """For runs `a` and `b`, the folder that keeps what the run wrote in its working folder."""
        kept = (each for each in self.data["files"] if not each["elsewhere"])
        return {each["run"].lower(): Path(each["folder"]) for each in kept}

    @cached_property
    def text(self) -> str:
        """The diagnosis, as `twinrun report` prints it."""
        answer = call("report", self, is_quiet=True)
        if not answer.output:
            raise answer.error()
        return answer.output

    def export(self, file: PathLike, plot: str = "summary", **options: Option) -> None:
        """Writes what `twinrun export` does, in the format of the file's extension."""
        words = flags({"output": file, "plot": plot, **options})
        answer = call("export", self, *words, is_quiet=True)
        if answer.status != 0:
            raise answer.error()

    def _stat_session(self) -> tuple[int, int] | None:
        status = self.session.stat() if self.data["session"] and self.session.exists() else None
        return status and (status.st_ino, status.st_mtime_ns)

    def __fspath__(self) -> str:
        """Lets a report be passed to any function that takes the path of a session."""
        if self._stat_session() != self._version_of_session:
            raise TwinrunError(f"{self.session} has been replaced or removed since this report.")
        return str(self.session)

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, field: str) -> Any:  # noqa: ANN401
        return self.data[field]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<twinrun.Report: {self.verdict or 'one run'}, in {self.session}>"

    def _repr_html_(self) -> str:
        return self.embedded_page()

    def embedded_page(self) -> str:
        """The HTML for notebooks. An iframe keeps its style and scripts out of the notebook."""
        with tempfile.TemporaryDirectory() as folder:
            self.export(page := Path(folder, "report.html"))
            source = html.escape(page.read_text(encoding="utf-8"))
        style = "width: 100%; height: 760px; border: 0; resize: vertical"
        # The text is a fallback for where iframes are blocked, as on GitHub.
        return (
            f'<iframe title="twinrun" sandbox="allow-scripts" style="{style}" srcdoc="{source}">'
            f"</iframe><details><summary>As text</summary><pre>{html.escape(self.text)}</pre>"
            "</details>"
        )
