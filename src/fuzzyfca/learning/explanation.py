"""Explanations of predictions, in terms of the input columns and class labels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import pandas as pd
from scipy.special import softmax

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca._utils.chunking import MEMORY_CELLS, iter_row_slices
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.progress import Progress
from fuzzyfca.errors import InputError
from fuzzyfca.learning.additive_model import AdditiveModel
from fuzzyfca.learning.base import parse_stored_columns
from fuzzyfca.learning.pseudo_concepts import PseudoConcepts
from fuzzyfca.scaling.column import Column, format_category
from fuzzyfca.scaling.scaler import Scaler
from fuzzyfca.scaling.scales.base import Scale
lazy from fuzzyfca.learning.classifier import ConceptClassifier

type Section = tuple[str, pd.DataFrame, Callable[..., str]]

_MAX_COLUMNS = 200  # on a wider table, only the columns with the highest weights are evaluated
_MIN_RELATIVE_VALUE = 0.01  # reasons below this fraction of a row's first reason are omitted
_MAX_REPR_ROWS = 5
_BASELINE_ROWS = 24


@dataclass(frozen=True, eq=False, repr=False)
class BaseExplanation(ABC):
    """Predictions, and tables of reasons whose column `row` is a position among them."""

    predictions: pd.DataFrame

    def __len__(self) -> int:
        return len(self.predictions)

    def to_frame(self) -> pd.DataFrame:
        """Combine the predictions and their reasons in one table.

        Returns
        -------
        DataFrame
            `predictions`, with a text column for each heading of the printed form.
        """
        frame = self.predictions.copy()
        for heading, reasons_by_row in self._format_reasons(len(self)).items():
            frame[heading] = np.array(["; ".join(reasons) for reasons in reasons_by_row], object)
        return frame

    @with_escaped_controls
    def __str__(self) -> str:
        return "\n".join(self._iter_lines(len(self)))

    @with_escaped_controls
    def __repr__(self) -> str:
        lines = list(self._iter_lines(_MAX_REPR_ROWS))
        if (n_omitted := len(self) - _MAX_REPR_ROWS) > 0:
            lines.append(f"... and {format_count(n_omitted, 'more row')}; print() shows all")
        return "\n".join(lines)

    def _iter_lines(self, n_rows: int) -> Iterator[str]:
        sections = self._format_reasons(n_rows)
        predictions = self.predictions.head(n_rows).itertuples()
        for row, (name, predicted, probability, runner_up) in enumerate(predictions):
            yield f"Row {name}: {predicted} ({probability:.0%}), rather than {runner_up}"
            for heading, reasons_by_row in sections.items():
                for rank, reason in enumerate(reasons_by_row[row]):
                    yield f"  {'' if rank else heading:<10}  {reason}"

    def _format_reasons(self, n_rows: int) -> dict[str, list[list[str]]]:
        """Return, under each heading, the list of reasons for each of the first `n_rows` rows."""
        sections: dict[str, list[list[str]]] = {}
        for heading, table, formatter in self._list_sections():
            sections[heading] = [[] for _ in range(n_rows)]
            for row, *fields in table[table["row"] < n_rows].itertuples(index=False):
                sections[heading][row].append(formatter(*fields))
        return sections

    @abstractmethod
    def _list_sections(self) -> list[Section]:
        """Return the heading, the table and the row formatter of each kind of reason."""


@dataclass(frozen=True, eq=False, repr=False)
class RuleExplanation(BaseExplanation):
    """The rules behind the predictions of a `ConceptRuleClassifier`. `str` formats them as text.

    Parameters
    ----------
    predictions : DataFrame
        Columns predicted, probability and runner_up, under the index of `X`.
    rules : DataFrame
        Columns row (a 0-based position in `X`), rule, degree and effect. A row's effects sum to
        the log-odds of its prediction over the runner-up. The rule "intercept" always holds.
    """

    rules: pd.DataFrame

    def _list_sections(self) -> list[Section]:
        return [("rules", self.rules, _format_rule)]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(BaseExplanation):
    """The reasons for a classifier's predictions. `str` formats them as text.

    In each table, `row` is a 0-based position in the explained `X`.

    Parameters
    ----------
    predictions : DataFrame
        Columns predicted, probability and runner_up, under the index of `X`.
    attributes : DataFrame
        Columns row, column, value, instead and effect. `effect` is the column's estimated Shapley
        value for the log-odds of the prediction over the runner-up. Its baselines are the
        runner-up's pseudo-concepts for the similarities, and a sample of the runner-up's training
        rows for the mined concepts. `instead` is the baseline value with the most effect.
    concepts : DataFrame
        Columns row, concept, class and membership: the nearest rows of `pseudo_concepts()`.
    objects : DataFrame
        Columns row, object, given, corrected and weight: the most influential training objects.
    rules : DataFrame
        Columns row, rule, degree and effect: the mined concepts that hold for the row, and that
        add the most to those log-odds.
    """

    attributes: pd.DataFrame
    concepts: pd.DataFrame
    objects: pd.DataFrame
    rules: pd.DataFrame

    def _list_sections(self) -> list[Section]:
        return [
            ("decided by", self.attributes, _format_effect),
            ("rules", self.rules, _format_rule),
            ("nearest", self.concepts, "concept {}, {} ({:.2f})".format),
            ("relies on", self.objects, _format_object),
        ]


def explain_rules(
    model: AdditiveModel, classes: np.ndarray, columns: Mapping[str, Column], index: pd.Index
) -> RuleExplanation:
    """List, for each row of `columns`, every term of the scores that is not zero."""
    predictions, class_pairs = _rank_classes(model.compute_scores(columns), classes, index)
    extents = np.column_stack([model.compute_extents(columns), np.ones(len(index))])
    weights = np.vstack([model.weights, model.intercepts]).T
    effects = extents * (weights[class_pairs[:, 0]] - weights[class_pairs[:, 1]])
    order = np.argsort(-effects, axis=1, stable=True)
    rows, ranks = np.nonzero(np.take_along_axis(extents, order, axis=1))
    texts = [*model.format_concepts(), "intercept"]
    rules = _build_rule_table(texts, extents, effects, rows, order[rows, ranks])
    return RuleExplanation(predictions, rules)


def explain_predictions(
    model: ConceptClassifier, intents: np.ndarray, table: pd.DataFrame, top: int
) -> Explanation:
    """Explain the rows of `table`, whose degrees are `intents`."""
    space, classes, mined = model.space_, model.observed_classes_, model.additive_model_
    columns = parse_stored_columns(table, model.scaler_)
    mined_scores = mined.compute_scores(columns)
    scores = model._compute_logits(intents, mined_scores)
    predictions, class_pairs = _rank_classes(scores, classes, table.index)

    extents, weights = mined.compute_extents(columns), mined.weights.T
    effects = extents * (weights[class_pairs[:, 0]] - weights[class_pairs[:, 1]])
    rows, indices, _ = _select_top_entries(effects, top)
    rules = _build_rule_table(mined.format_concepts(), extents, effects, rows, indices)

    concepts = space.pseudo_concepts
    memberships = concepts.compute_memberships(intents)
    rows, indices, values = _select_top_entries(memberships, top)
    nearest = {"row": rows, "concept": indices, "class": classes[concepts.classes[indices]]}
    nearest["membership"] = values

    effects, baselines = _estimate_effects(model, intents, mined_scores, class_pairs)
    mined_effects, baseline_rows = _compute_mined_effects(model, columns, class_pairs)
    rows, indices, values = _select_top_entries(effects + mined_effects, top)
    concept_values = invert_scales(concepts.intents, model.scaler_, model.table_).to_numpy(object)
    instead = concept_values[baselines[rows, indices], indices]
    is_mined = mined_effects[rows, indices] > np.maximum(effects[rows, indices], 0)
    baseline_table = model.table_.iloc[baseline_rows[rows, indices][is_mined]].to_numpy(object)
    instead[is_mined] = baseline_table[np.arange(len(baseline_table)), indices[is_mined]]
    attributes = {
        "row": rows,
        "column": table.columns[indices],
        "value": table.to_numpy(object)[rows, indices],
        "instead": instead,
        "effect": values,
    }

    influences = space.compute_influences(intents, model.n_jobs)
    rows, indices, values = _select_top_entries(influences, top)
    training_rows = space.landmarks[indices]
    objects = {
        "row": rows,
        "object": model.table_.index[training_rows].to_flat_index(),
        "given": model.labels_[training_rows],
        "corrected": classes[space.memberships[training_rows].argmax(axis=1)],
        "weight": values,
    }
    return Explanation(predictions, *map(pd.DataFrame, (attributes, nearest, objects, rules)))


def invert_scales(intents: np.ndarray, scaler: Scaler, training: pd.DataFrame) -> pd.DataFrame:
    """Return the column values closest to `intents`. `training` tells which columns are dates."""
    columns = {}
    for scale, span in _iter_spans(scaler):
        is_date = Column(scale.column, training[scale.column]).kind == "date"
        columns[scale.column] = scale.inverse_transform(intents[:, span], is_date=is_date)
    return pd.DataFrame(columns)


def _rank_classes(
    scores: np.ndarray, classes: np.ndarray, index: pd.Index
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the table of predictions, and the indices of each row's two most probable classes."""
    if len(classes) < 2:
        raise InputError("explain needs at least two classes, but the model has seen only one.")
    class_pairs = np.argsort(-scores, axis=1, kind="stable")[:, :2]
    predictions = pd.DataFrame({"predicted": classes[class_pairs[:, 0]]}, index)
    predictions["probability"] = softmax(scores, axis=1).max(axis=1)
    predictions["runner_up"] = classes[class_pairs[:, 1]]
    return predictions, class_pairs


def _build_rule_table(
    texts: list[str], extents: np.ndarray, effects: np.ndarray, rows: np.ndarray, rules: np.ndarray
) -> pd.DataFrame:
    columns = {"row": rows, "rule": pd.array(texts, "str")[rules], "degree": extents[rows, rules]}
    return pd.DataFrame(columns | {"effect": effects[rows, rules]})


def _compute_mined_effects(
    model: ConceptClassifier, columns: Mapping[str, Column], class_pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean Shapley value in the mined concepts, and its best baseline row."""
    mined, shape = model.additive_model_, (len(class_pairs), len(columns))
    effects, baseline_rows = np.zeros(shape), np.zeros(shape, int)
    if not mined.conjunctions:
        return effects, baseline_rows
    degrees, memberships = mined.compute_degrees(columns), model.space_.memberships
    for runner_up in np.unique(class_pairs[:, 1]):
        membership = memberships[:, runner_up]
        members = np.flatnonzero(membership >= membership.max() / 2)
        sample = np.random.default_rng(0).permutation(members)[:_BASELINE_ROWS]
        baselines = mined.compute_degrees(
            parse_stored_columns(model.table_.iloc[sample], model.scaler_)
        )
        all_rows = np.flatnonzero(class_pairs[:, 1] == runner_up)
        for chunk in iter_row_slices(len(all_rows), MEMORY_CELLS, len(sample) * len(columns)):
            rows = all_rows[chunk]
            margins = mined.weights[:, class_pairs[rows, 0]] - mined.weights[:, runner_up, None]
            values = mined.compute_shapley_values(
                degrees[:, rows], baselines, margins, list(columns)
            )
            effects[rows], baseline_rows[rows] = (
                values.mean(axis=1).T,
                sample[values.argmax(axis=1)].T,
            )
    return effects, baseline_rows


def _round_intents(intents: np.ndarray, scaler: Scaler) -> np.ndarray:
    """Return the degrees of the values that `invert_scales` gives, so categories are crisp."""
    return np.hstack([scale.round_degrees(intents[:, span]) for scale, span in _iter_spans(scaler)])


def _iter_spans(scaler: Scaler) -> Iterator[tuple[Scale, slice]]:
    """Yield each scale with the slice of its attributes."""
    start = 0
    for scale in scaler.scales_.values():
        yield scale, slice(start, start + len(scale.attributes))
        start += len(scale.attributes)


def _estimate_effects(
    model: ConceptClassifier, intents: np.ndarray, mined_scores: np.ndarray, class_pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate each column's Shapley value in the similarities; return its best baseline too.

    Replacing one column alone would miss redundant columns, so they are replaced cumulatively by
    their baseline values, in two fixed orders and their reverses. One baseline alone would miss a
    cause that it shares with the row, so each path leads to another pseudo-concept.
    """
    spans = [span for _, span in _iter_spans(model.scaler_)]
    weights = [model.space_.attribute_weights[span].sum() for span in spans]
    columns = np.argsort(weights, kind="stable")[-_MAX_COLUMNS:]
    interleaved = np.r_[columns[1::2], columns[::2]]
    orders = columns, columns[::-1], interleaved, interleaved[::-1]
    concepts = model.space_.pseudo_concepts
    concept_intents = _round_intents(concepts.intents, model.scaler_)
    baselines, path_weights = (each[class_pairs[:, 1]] for each in _assign_baselines(concepts))
    effects = np.zeros((len(intents), len(spans), baselines.shape[1]))
    row_cells = len(columns) * max(intents.shape[1], 100)
    with Progress("Explaining", len(intents), enabled=model.progress) as bar:
        for rows in iter_row_slices(len(intents), MEMORY_CELLS, row_cells):
            fixed_scores = np.tile(mined_scores[rows], (len(columns) + 1, 1))
            for index, order in zip(range(baselines.shape[1]), cycle(orders)):
                baseline = concept_intents[baselines[rows, index]]
                path = np.tile(intents[rows], (len(order) + 1, 1, 1))
                for step, column in enumerate(order, start=1):
                    path[step:, :, spans[column]] = baseline[:, spans[column]]
                scores = model._compute_logits(np.concatenate(path), fixed_scores)
                scores = scores.reshape(*path.shape[:2], -1)
                pairs = np.take_along_axis(scores, class_pairs[None, rows], axis=2)
                effects[rows, order, index] = np.diff(pairs[..., 1] - pairs[..., 0], axis=0).T
            bar.set_completed(rows.stop)
    best_baselines = np.take_along_axis(baselines, effects.argmax(axis=2), axis=1)
    return np.vecdot(effects, path_weights[:, None]), best_baselines


def _assign_baselines(concepts: PseudoConcepts) -> tuple[np.ndarray, np.ndarray]:
    """Return the pseudo-concept and the weight of each path, of shape (n_classes, n_paths)."""
    counts = np.bincount(concepts.classes)
    n_paths = 4 if counts.max() <= 2 else 8
    baselines = np.array(
        [
            np.flatnonzero(concepts.classes == label)[np.arange(n_paths) * count // n_paths]
            for label, count in enumerate(counts)
        ]
    )
    weights = (concepts.sizes[baselines] + 1e-9) / np.bincount(baselines.ravel())[baselines]
    return baselines, weights / weights.sum(axis=1, keepdims=True)


def _select_top_entries(matrix: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row, column and value of each row's `top` largest non-negligible entries."""
    columns = np.argsort(-matrix, axis=1, kind="stable")[:, :top]
    values = np.take_along_axis(matrix, columns, axis=1)
    rows, ranks = np.nonzero(values > np.maximum(_MIN_RELATIVE_VALUE * values[:, :1], 1e-9))
    return rows, columns[rows, ranks], values[rows, ranks]


def _format_rule(rule: str, degree: float, effect: float) -> str:
    return f"{rule}{'' if degree == 1 else f', to degree {degree:.2f}'} ({effect:+.2f})"


def _format_object(name: object, label: object, corrected: object, weight: float) -> str:
    description = label if label == corrected else f"{corrected} though labelled {label}"
    return f"row {name}, {description} ({weight:.2f})"


def _format_effect(column: str, value: object, baseline: object, effect: float) -> str:
    if (
        isinstance(baseline, float)
        and isinstance(value, int | float)
        and abs(value) > abs(baseline)
    ):
        # Round to the precision of `value`: beside 13, 0.003 is 0. Adding 0.0 removes a -0.
        baseline = round(baseline, max(0, 3 - math.floor(math.log10(abs(value))))) + 0.0
    return f"{column} = {_format_value(value)}, not {_format_value(baseline)} ({effect:+.2f})"


def _format_value(value: object) -> str:
    if pd.isna(value) is True:
        return "missing"
    if isinstance(value, float):
        is_large = abs(value) >= 1e4
        precision = 0 if is_large else 4
        return np.format_float_positional(value, precision, fractional=is_large, trim="-")
    return format_category(value)
