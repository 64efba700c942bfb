"""Selection of a few fuzzy concepts whose weighted sum is the whole classifier.

Concepts are added one at a time, with all weights refitted after each. Then each concept is
replaced or removed, if that lowers the loss plus the costs of the conditions.
"""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fuzzyfca._kernels.subgroups.gains import FULL_DEGREE
from fuzzyfca._utils.progress import Progress
from fuzzyfca.learning.additive_model import AdditiveModel
from fuzzyfca.learning.condition_table import ConditionTable
from fuzzyfca.subgroups.fuzzy_conditions import Ramp
from fuzzyfca.subgroups.fuzzy_search import BeamSearch, SeedSearch, compute_extent
from fuzzyfca.subgroups.search import Conjunction

_BEAM_WIDTH = 5
_THRESHOLD_COST = 6.0  # a crisp threshold must gain this much more than a ramp; it overfits more
_COST_FACTORS = (0.4, 1.6)  # times log(n_conditions), for few and for many rows
_FEW_ROWS = 500
# A rule without any effect gains n_classes - 1 on average, but less once its weights are shrunk.
_MAX_RULE_COST = 6
_MIN_FULL_COST_ROWS = 40  # on fewer, even a perfect rule would not gain its costs
_MAX_L2_PENALTY, _MIN_L2_PENALTY = 6.0, 0.02  # where the rules explain nothing, and everything
_INITIAL_L2_PENALTY = 2.0
_SEARCH_L2_FRACTION = 0.3
_INTERCEPT_PENALTY = 1e-3  # keeps the intercept of a class without weight finite
_MIN_NEW_VARIANCE = 1e-3  # the fraction of an extent's variance that other rules do not explain
_SEARCH_CELLS, _MIN_SEARCH_ROWS = 1 << 24, 4096


class _Fit(NamedTuple):
    conjunctions: list[Conjunction]
    coefficients: np.ndarray
    """Shape (n_classes, 1 + n_rules): the intercepts, then the weights."""
    probabilities: np.ndarray
    objective: float
    """The penalized negative log-likelihood, plus half the costs of the rules."""


def select_rules(
    table: ConditionTable, max_rules: int, is_allowed: Callable[[Conjunction], bool], bar: Progress
) -> AdditiveModel:
    """Return up to `max_rules` allowed concepts, in descending order of their effect."""
    selector = _Selector(table, is_allowed)
    fit = selector.fit_weights([], np.zeros((len(table.targets), 1)))
    while len(fit.conjunctions) < max_rules and (extended := selector.add_rule(fit)):
        fit = selector.adapt_penalty(extended)
        bar.set_completed(len(fit.conjunctions))
    fit = selector.adapt_penalty(fit)
    for index, conjunction in enumerate(fit.conjunctions):
        fit = selector.revise_rule(fit, conjunction)
        bar.set_completed(max_rules + index)
    fit = selector.adapt_penalty(fit)

    coefficients = fit.coefficients.T
    effects = selector.compute_extents(fit.conjunctions).std(axis=1) * coefficients[1:].std(axis=1)
    order = np.argsort(-effects, stable=True)
    conjunctions = [fit.conjunctions[index] for index in order]
    return AdditiveModel.from_candidates(
        table.conditions, conjunctions, coefficients[1:][order], coefficients[0]
    )


class _Selector:
    def __init__(self, table: ConditionTable, is_allowed: Callable[[Conjunction], bool]):
        self.table = table
        self.discount = min(1, table.weights.sum() / _MIN_FULL_COST_ROWS)
        self.l2_penalty = self.discount * _INITIAL_L2_PENALTY
        n_conditions, n_classes = len(table.conditions), len(table.targets)
        # On few rows, weak rules improve the predictions. On many, they only fit wrong labels.
        factor = _COST_FACTORS[0] * np.sqrt(table.weights.sum() / _FEW_ROWS)
        costs = np.clip(factor, *_COST_FACTORS) * np.log(max(2, n_conditions))
        costs += _THRESHOLD_COST * table.find_fine_thresholds()
        self.search = BeamSearch(table.degrees, self.discount * costs, _BEAM_WIDTH, is_allowed)
        self.seed_search = SeedSearch(table.degrees, _select_seed_conditions(table))
        self.rule_cost = self.discount * min(n_classes - 1, _MAX_RULE_COST)
        self.outputs = slice(1 if n_classes == 2 else 0, None)
        self.window_rows = max(
            _MIN_SEARCH_ROWS, _SEARCH_CELLS // max(1, n_conditions * (n_classes - 1))
        )
        self.n_searches = 0

    def compute_extents(self, conjunctions: list[Conjunction]) -> np.ndarray:
        extents = [compute_extent(self.table.degrees, each) for each in conjunctions]
        return np.array(extents, float).reshape(len(conjunctions), len(self.table.rows))

    def fit_weights(self, conjunctions: list[Conjunction], initial: np.ndarray) -> _Fit:
        """Fit a multinomial logistic regression on the extents, starting from `initial`."""
        targets, weights = self.table.targets, self.table.weights
        extents = self.compute_extents(conjunctions)
        means = extents @ weights / weights.sum()
        features = np.vstack([np.ones(len(weights)), extents - means[:, None]])
        penalties = np.r_[_INTERCEPT_PENALTY, np.full(len(extents), self.l2_penalty)]
        # Centered and scaled features make the problem well conditioned.
        scales = 1 / np.sqrt(np.square(features) @ weights / (2 * len(targets)) + penalties)

        def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            coefficients = parameters.reshape(len(targets), -1) * scales
            log_probabilities = log_softmax(coefficients @ features, axis=0)
            loss = -(targets * log_probabilities).sum(axis=0) @ weights
            gradient = (np.exp(log_probabilities) - targets) * weights @ features.T
            shrinkage = penalties * coefficients
            return loss + (shrinkage * coefficients).sum() / 2, (
                (gradient + shrinkage) * scales
            ).ravel()

        start = np.column_stack([initial @ np.r_[1, means], initial[:, 1:]]) / scales
        options = {"maxiter": 50, "ftol": 1e-7}
        result = minimize(compute_loss, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        coefficients = result.x.reshape(len(targets), -1) * scales
        probabilities = np.exp(log_softmax(coefficients @ features, axis=0))
        coefficients[:, 0] -= coefficients[:, 1:] @ means
        cost = sum(self.search.costs[list(each)].sum() + self.rule_cost for each in conjunctions)
        return _Fit(conjunctions, coefficients, probabilities, result.fun + cost / 2)

    def adapt_penalty(self, fit: _Fit) -> _Fit:
        """Refit with a penalty that grows with the unexplained variance, as from wrong labels."""
        weights = self.table.weights / self.table.weights.sum()
        impurity = 1 - np.square(fit.probabilities).sum(axis=0) @ weights
        prior_impurity = 1 - np.square(self.table.targets @ weights).sum()
        ratio = min(1, impurity / max(prior_impurity, 1e-12))
        self.l2_penalty = _MIN_L2_PENALTY + self.discount * _MAX_L2_PENALTY * ratio
        return self.fit_weights(fit.conjunctions, fit.coefficients)

    def add_rule(self, fit: _Fit, seed: Conjunction | None = None) -> _Fit | None:
        """Return `fit` with the best new rule, or None if no rule gains more than it costs."""
        weights, probabilities = self.table.weights, fit.probabilities[self.outputs]
        gradients = (self.table.targets[self.outputs] - probabilities) * weights
        hessians = probabilities * (1 - probabilities) * weights
        output = np.square(gradients).sum(axis=1).argmax()
        seeds = [seed] if seed else self.seed_search.find_seeds(gradients[output])
        first_row = self.n_searches % max(1, len(weights) // self.window_rows) * self.window_rows
        window = slice(first_row, first_row + self.window_rows)
        self.n_searches += 1
        # With two classes, the weight is split between them, which halves its penalty.
        l2_penalty = _SEARCH_L2_FRACTION * self.l2_penalty / (2 if len(gradients) == 1 else 1)
        candidates = np.arange(len(self.table.conditions))
        gain, conjunction = self.search.find_best_conjunction(
            gradients[:, window], hessians[:, window], l2_penalty, candidates, first_row, seeds
        )
        if gain < self.rule_cost or self._is_redundant(conjunction, fit.conjunctions):
            return None
        initial = np.column_stack([fit.coefficients, np.zeros(len(fit.coefficients))])
        return self.fit_weights([*fit.conjunctions, conjunction], initial)

    def revise_rule(self, fit: _Fit, conjunction: Conjunction) -> _Fit:
        """Return the best of `fit`, `fit` without `conjunction`, and `fit` with a replacement."""
        index = fit.conjunctions.index(conjunction)
        others = [each for each in fit.conjunctions if each != conjunction]
        reduced = self.fit_weights(others, np.delete(fit.coefficients, 1 + index, axis=1))
        replaced = self.add_rule(reduced, conjunction) or fit
        return min(fit, reduced, replaced, key=lambda each: each.objective)

    def _is_redundant(self, conjunction: Conjunction, others: list[Conjunction]) -> bool:
        """Return whether the extent is a linear function of those of `others`."""
        extents = self.compute_extents([conjunction, *others]).T
        extents -= extents.mean(axis=0)
        extent, basis = extents[:, 0], extents[:, 1:]
        residuals = extent - basis @ np.linalg.lstsq(basis, extent)[0]
        return bool(residuals @ residuals <= _MIN_NEW_VARIANCE * (extent @ extent))


def _select_seed_conditions(table: ConditionTable) -> list[int]:
    """Return the two most balanced ramps of each column, or all conditions if it has no ramp."""
    imbalances = np.abs(table.degrees.mean(axis=1) - FULL_DEGREE / 2)
    selected = []
    for _, group in groupby(range(len(table.conditions)), lambda i: table.conditions[i].column):
        indices = list(group)
        ramps = [index for index in indices if isinstance(table.conditions[index], Ramp)]
        selected += sorted(ramps, key=imbalances.item)[:2] or indices
    return selected
