"""Subgroups as a forest plot: each mean with its interval, against the mean of all rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from fuzzyfca.plotting import style
from fuzzyfca.plotting.charts.base import TICK_SIZE, Chart, get_text_properties, style_axes
from fuzzyfca.plotting.text import measure_width, sanitize_text, wrap_condition
from fuzzyfca.subgroups.formatting import format_base_mean, format_measure, list_statistics
from fuzzyfca.subgroups.intervals import CONFIDENCE
from fuzzyfca.subgroups.subgroup import Question, Subgroup
from fuzzyfca.subgroups.subgroup_set import SubgroupSet

_MAX_ROWS = 60
_MAX_LINE_LENGTH = 64
_ROW_INCHES, _LINE_INCHES, _MARGIN_INCHES, _PANEL_INCHES = 0.16, 0.14, 0.9, 5.2

type _Groups = dict[str, list[Subgroup]]


def build_forest_chart(subgroups: SubgroupSet) -> Chart:
    """Chart the best subgroups of each target, one above the other on a common axis."""
    all_groups = subgroups._group_by_target()
    limit = max(1, _MAX_ROWS // len(all_groups))
    groups = {target: members[:limit] for target, members in all_groups.items()}
    labels = _list_labels(groups)
    lines = [line for label in labels for line in label.splitlines()]
    width = max((measure_width(line, TICK_SIZE) for line in lines), default=0) / 72
    row_height = _ROW_INCHES + _LINE_INCHES * max((x.count("\n") + 1 for x in labels), default=1)
    height = _MARGIN_INCHES + row_height * len(labels)
    draw = partial(_draw_forest, subgroups._question, groups, labels, len(subgroups))
    return Chart((width + _PANEL_INCHES, height), draw)


def _list_labels(groups: _Groups) -> list[str]:
    """Return the label of each row: for each target, all rows and then its subgroups."""
    labels = []
    for target, members in groups.items():
        header = f"{target}, all rows" if len(groups) > 1 else "all rows"
        labels += [_wrap_text(header), *map(_wrap_description, members)]
    return labels


def _wrap_text(text: str) -> str:
    return wrap_condition(text, _MAX_LINE_LENGTH)


def _wrap_description(subgroup: Subgroup) -> str:
    """Break a long description between its conditions."""
    first, *others = map(_wrap_text, subgroup.conditions)
    lines = [first]
    for condition in others:
        if len(joined := f"{lines[-1]} and {condition}") <= _MAX_LINE_LENGTH:
            lines[-1] = joined
        else:
            lines.append(f"and {condition}")
    return "\n".join(lines)


def _draw_forest(
    question: Question, groups: _Groups, labels: list[str], n_total: int, ax: Axes
) -> None:
    numbers: list[str] = []
    header_rows = []
    for target, members in groups.items():
        header_rows.append(len(numbers))
        _draw_group(ax, question.base_means[target], members, len(numbers))
        numbers.append(f"{format_base_mean(question, target, members)} (n = {question.n_rows:,})")
        numbers += [f"{cells.mean} (n = {cells.support})" for cells in list_statistics(members)]
    n_drawn = len(labels) - len(groups)
    title = f"The best {n_drawn} of {n_total:,} subgroups" if n_drawn < n_total else ""
    measure = format_measure(question, sanitize_text(next(iter(groups))))
    measure = "rate" if len(groups) > 1 else measure.removeprefix("the ")
    xlabel = _wrap_text(f"{measure}, with {CONFIDENCE:.0%} interval")
    style_axes(ax, title=title if n_total else "No subgroup was found", xlabel=xlabel)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    right_ax = ax.secondary_yaxis("right")
    for axes, texts, side in (ax, labels, "left"), (right_ax, numbers, "right"):
        axes.set_yticks(range(len(texts)), texts, **get_text_properties(texts))
        axes.tick_params(axis="y", length=0)
        axes.spines[side].set_visible(False)
        for row in header_rows:
            axes.get_yticklabels()[row].set_fontweight("bold")
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if question.is_rate:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.set_xlim(0, min(1.02, ax.get_xlim()[1]))
    ax.grid(axis="x", color=style.LIGHT_GRAY, linewidth=0.5)
    ax.set_axisbelow(True)


def _draw_group(ax: Axes, base_mean: float, members: Sequence[Subgroup], first_row: int) -> None:
    rows = first_row + 1 + np.arange(len(members))
    ax.plot(base_mean, first_row, "D", color=style.DARK_GRAY, ms=5)
    last_row = first_row + len(members) + 0.4
    ax.vlines(base_mean, first_row, last_row, style.DARK_GRAY, "dashed", linewidth=0.9)
    lows, highs = [each.ci_low for each in members], [each.ci_high for each in members]
    ax.hlines(rows, lows, highs, style.BLUE, linewidth=1.6)
    ax.plot([each.target_mean for each in members], rows, "s", color=style.BLUE, ms=5.5)
