"""Follows a weight, an index or an argument that differs to the line that last set it."""

from __future__ import annotations

from collections.abc import Iterator

from twinrun.versions.differences import Culprit, Difference, text_of
from twinrun.versions.gaps import Comparison
from twinrun.versions.relations import Relation
from twinrun.versions.schemas import only_moves_values
from twinrun.versions.trace import NONE, Json, Op, Site, Trace


def origin_of(trace: Trace, number: int) -> Op | None:
    """Goes back through the views, to the op that made a tensor's values."""
    while number != NONE and trace.ops[number].is_view and trace.ops[number].operands:
        if trace.ops[number].operands[0].writer == NONE:
            break
        number = trace.ops[number].operands[0].writer
    return trace.ops[number] if number != NONE else None


def _writer(subject: str, run: int, site: Site) -> Json:
    return {
        "line": site.source,
        "users_line": site.users_line,
        "subject": subject,
        "run": "AB"[run],
    }


def writers_of(comparison: Comparison, culprit: Culprit, relation: Relation) -> Iterator[Json]:
    """The lines that last wrote what differs or, if nothing is known to, the culprit's weights."""
    traces, ops = (comparison.a, comparison.b), (culprit.a, culprit.b)
    for difference in culprit.differences:
        for run in (1, 0):
            if writer := origin_of(traces[run], difference.writers[run]):
                yield _writer(difference.name, run, writer.site)
                # A helper that makes a mask or positions is usually right, and called wrongly.
                for caller in writer.site.users_lines[1:2] if run == 1 else ():
                    if culprit.b and caller not in culprit.b.site.users_lines:
                        yield _writer(difference.name, run, Site(source=caller[0])) | {
                            "is_caller": True
                        }
            elif (op := ops[run]) and difference.kind in ("argument", "constant", "attribute"):
                yield from _setters(traces[run], op, difference, run)
    if culprit.b and not any(each.kind != "attribute" for each in culprit.differences):
        weights = [each.weight for each in culprit.b.operands if each.weight]
        # Only a bias adds the same to every row.
        biases = [each for each in weights if len(each.shape) == 1]
        for weight in biases if biases and relation.kind == "offset_by_feature" else weights:
            writer = origin_of(comparison.b, weight.writer)
            if writer and not writer.is_random and not only_moves_values(writer.name):
                yield _writer(weight.name, 1, writer.site)


def _setters(trace: Trace, op: Op, difference: Difference, run: int) -> Iterator[Json]:
    """An argument usually comes from an attribute of the op's module, which has its value."""
    wanted = (difference.a, difference.b)[run]
    attributes = trace.attributes.get(op.site.module, {})
    names = [name for name, (value, _) in attributes.items() if text_of(value) == wanted]
    # Many attributes are True or 1, so such a value needs the name as well.
    if difference.name in names:
        names = [difference.name]
    elif "." not in wanted and "e-" not in wanted:
        return
    for name in names[:1]:
        if site := attributes[name][1]:
            yield _writer(name, run, site)


def other_attributes(comparison: Comparison, modules: tuple[str, str]) -> Iterator[Difference]:
    have_one_name = len({name.rpartition(".")[2] for name in modules}) == 1
    of_a = comparison.a.attributes.get(modules[0], {}) if have_one_name else {}
    for name, (value, _) in comparison.b.attributes.get(modules[1], {}).items():
        if name in of_a and text_of(of_a[name][0]) != text_of(value):
            yield Difference(name, text_of(of_a[name][0]), text_of(value), "attribute")
