"""The rules of a `ConceptRuleClassifier` as a bar chart."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from fuzzyfca._utils.formatting import format_count
from fuzzyfca.learning.rule_classifier import ConceptRuleClassifier
from fuzzyfca.plotting import style
from fuzzyfca.plotting.charts.base import (
    TICK_SIZE,
    Chart,
    get_series_color,
    get_text_properties,
    style_axes,
)
from fuzzyfca.plotting.text import measure_width, truncate_text, wrap_condition

_MAX_RULES, _MAX_BARS = 40, 3
_MAX_LINE_LENGTH, _MAX_CLASS_LENGTH = 70, 20
_LINE_INCHES, _BAR_INCHES = 0.17, 3.0
_RULE_GAP = 0.7  # in lines


class _Bar(NamedTuple):
    position: float
    weight: float
    label: str
    color: str


def build_rule_weight_chart(classifier: ConceptRuleClassifier) -> Chart:
    """Chart the largest class weights of each rule, and the intercepts."""
    intercepts, model = classifier.intercepts_, classifier.additive_model_
    entries = [
        ([model.conditions[index].text for index in conjunction], weights)
        for conjunction, weights in zip(model.conjunctions, model.weights, strict=True)
    ][:_MAX_RULES]
    entries.append((["always"], model.intercepts))
    bars, ticks, labels, boundaries = [], [], [], [0.0]
    for texts, weights in entries:
        largest = np.argsort(-np.abs(weights), stable=True)[:_MAX_BARS]
        shown = sorted(largest[weights[largest].round(2) != 0], key=lambda index: -weights[index])
        wrapped = (wrap_condition(text, _MAX_LINE_LENGTH) for text in texts)
        labels.append("\nand ".join(wrapped))
        n_lines = labels[-1].count("\n") + 1
        boundaries.append(boundaries[-1] + max(n_lines, len(shown)) + _RULE_GAP)
        ticks.append((boundaries[-2] + boundaries[-1]) / 2)
        for rank, index in enumerate(shown):
            label = (
                f"{truncate_text(intercepts.index[index], _MAX_CLASS_LENGTH)} {weights[index]:+.2f}"
            )
            position = ticks[-1] + rank - (len(shown) - 1) / 2
            bars.append(_Bar(position, weights[index], label, get_series_color(index)))

    title = format_count(len(model.conjunctions), "rule")
    if len(model.conjunctions) > _MAX_RULES:
        title += f"; the first {_MAX_RULES} are shown"
    if len(intercepts) > _MAX_BARS + 1:
        title += f", each with its {_MAX_BARS} largest weights"
    low = min((bar.weight for bar in bars if bar.weight < 0), default=0)
    high = max((bar.weight for bar in bars if bar.weight > 0), default=1)
    margin_inches = 0.15 + _measure_inches([bar.label for bar in bars])
    margin = margin_inches * (high - low) / _BAR_INCHES

    def draw_bars(ax: Axes) -> None:
        style_axes(ax, title=title, xlabel="weight")
        for position, weight, label, color in bars:
            ax.barh(position, weight, height=0.85, color=color)
            offset, alignment = ((3, 0), "left") if weight > 0 else ((-3, 0), "right")
            properties = get_text_properties([label])
            properties.update(ha=alignment, va="center")
            ax.annotate(label, (weight, position), offset, textcoords="offset points", **properties)
        for boundary in boundaries[1:-1]:
            ax.axhline(boundary, color=style.LIGHT_GRAY, linewidth=0.5)
        ax.axvline(0, color=style.GRAY, linewidth=0.8)
        ax.set_yticks(ticks, labels, **get_text_properties(labels))
        ax.set(xlim=(low - margin * (low < 0), high + margin), ylim=(boundaries[-1], 0))

    width = _measure_inches(labels) + _BAR_INCHES + margin_inches * (1 + (low < 0)) + 0.4
    return Chart((width, _LINE_INCHES * boundaries[-1] + 0.9), draw_bars)


def _measure_inches(texts: list[str]) -> float:
    lines = (line for text in texts for line in text.split("\n"))
    return max((measure_width(line, TICK_SIZE) for line in lines), default=0) / 72
