"""An unknown cell is no evidence for or against a suggestion."""

import numpy as np
import pytest
from scipy import sparse

import fuzzyfca as ff


def suggest_from_table(table, convert=np.asarray):
    names = "abcdefgh"[: table.shape[1]]
    return ff.suggest_constraints(ff.Context(convert(table), None, names, missing="unknown"))


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "rows", [[[1, 1], [0, 1], [0, 0], [0, 0]], [[1, 0], [0, 1], [0, 0]], [[1, 1], [0, 0]]]
)
def test_evidence_equals_that_of_the_known_objects(rows, convert):
    known = np.array(rows * 20, float)
    (expected,) = suggest_from_table(known)
    (actual,) = suggest_from_table(np.vstack([known, [[1, np.nan]] * 70]), convert)
    assert actual._replace(chance=0) == expected._replace(chance=0, n_unknown=70)
    assert actual.chance == pytest.approx(expected.chance, rel=1e-6)
    assert "70 unknown" in actual.evidence


def test_attributes_that_are_never_known_together_give_no_suggestion():
    table = np.full((600, 4), np.nan)
    for column in range(4):
        table[column::4, column] = np.arange(150) % 4 > 0
    assert not len(suggest_from_table(table))


def test_scattered_unknown_cells_leave_the_suggestions_unchanged():
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 4, 800)
    columns = [classes == 0, classes == 1, classes == 2, classes < 2, classes < 3]
    table = np.column_stack([*columns, rng.random(800) < 0.5]).astype(float)
    masked = np.where(rng.random(table.shape) < [0.1, 0.1, 0.3, 0.7, 0.6, 0.5], np.nan, table)
    expected, actual = suggest_from_table(table).constraints, suggest_from_table(masked).constraints
    assert actual.requires == expected.requires
    assert not len(ff.repair(ff.Context(table, None, "abcdef"), actual))
    assert ("a", "b") in [group[:2] for group in actual.exclusive]
