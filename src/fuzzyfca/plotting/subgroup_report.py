"""Subgroups as one HTML page for readers without the table. It holds aggregates only."""

from typing import NamedTuple

from fuzzyfca._messages import Message
from fuzzyfca.plotting import style
from fuzzyfca.plotting.explorer.tables import render_template
from fuzzyfca.plotting.text import sanitize_text
from fuzzyfca.subgroups import formatting
from fuzzyfca.subgroups.subgroup import Question, Subgroup
from fuzzyfca.subgroups.subgroup_set import SubgroupSet


class _Entry(NamedTuple):
    conditions: list[str]
    cells: formatting.Statistics
    coverage: str
    positions: list[str]
    """The lower limit, the mean and the upper limit, as percentages of the picture's width."""


class _Section(NamedTuple):
    measure: str
    base_mean: str
    base_position: str
    entries: list[_Entry]


def render_report(subgroups: SubgroupSet, *, title: str | None = None) -> str:
    """Render the question, the base rate, each subgroup with its picture, and the method."""
    question, groups = subgroups._question, subgroups._group_by_target()
    measure = formatting.format_measure(question, next(iter(groups)))
    is_split = len(groups) > 1
    subject = f"the rate of each value of {question.target_column!r}" if is_split else measure
    return render_template(
        "subgroups",
        title=sanitize_text(title or f"Where is {subject} {question.direction}?"),
        question=question,
        sections=[_build_section(question, *group) for group in groups.items()],
        # A `Message` tells the analyst which option to change, which a reader cannot do.
        notes=[note for note in subgroups.notes if not isinstance(note, Message)],
        style=style,
    )


def _build_section(question: Question, target: str, members: list[Subgroup]) -> _Section:
    base_mean = question.base_means[target]
    values = [base_mean, *(limit for each in members for limit in (each.ci_low, each.ci_high))]
    start, stop = 0.0 if question.is_rate else min(values), max(values)

    def format_position(value: float) -> str:
        return f"{(value - start) / (stop - start or 1):.1%}"

    entries = [
        _Entry(
            list(map(sanitize_text, each.conditions)),
            cells,
            formatting.format_mean(each.support / question.n_rows, is_rate=True),
            list(map(format_position, (each.ci_low, each.target_mean, each.ci_high))),
        )
        for each, cells in zip(members, formatting.list_statistics(members), strict=True)
    ]
    return _Section(
        formatting.format_measure(question, target),
        formatting.format_base_mean(question, target, members),
        format_position(base_mean),
        entries,
    )
