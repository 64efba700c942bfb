"""The derivation operator of `BitMatrix`, with and without projections."""

import numpy as np
import pytest

import fuzzyfca as ff
from fuzzyfca._utils.csr import compute_offsets, make_kernel_sets
from fuzzyfca.encoding import bit_matrix
from fuzzyfca.lattice import reduction


def make_skewed_table(rng, n_rows, n_columns):
    """Return dense, sparse and empty columns."""
    densities = rng.permutation(np.geomspace(0.1 / n_rows, 0.3, n_columns))
    return rng.random((n_rows, n_columns)) < densities


@pytest.mark.parametrize("seed", range(6))
def test_find_common_rows_in_projections_matches_definition(seed, monkeypatch):
    monkeypatch.setattr(bit_matrix, "_MIN_PROJECTION_WORK", 0)
    rng = np.random.default_rng(seed)
    table = make_skewed_table(rng, rng.integers(3000, 6000), rng.integers(20, 150))
    matrix = bit_matrix.BitMatrix.from_packed(bit_matrix.pack_bits(table), table.shape[1])
    lists = [rng.permutation(table.shape[1])[: rng.integers(4)] for _ in range(1500)]
    indptr = compute_offsets(np.array([len(columns) for columns in lists]))
    sets = make_kernel_sets(indptr, np.concatenate(lists))
    order = np.argsort(matrix.find_rarest_columns(sets))
    sets = sets.take_sets(np.concatenate([order, order[::-1], np.arange(200)]))

    pivots = matrix._plan_projection(sets).pivots
    assert (pivots >= 0).any() and (pivots[sets.sizes > 0] < 0).any()
    result = matrix.find_common_rows(sets)
    for index in range(sets.n_sets):
        expected = np.flatnonzero(table[:, sets.get_set(index)].all(axis=1))
        assert np.array_equal(result.get_set(index), expected)


@pytest.mark.parametrize("seed", range(3))
def test_reduce_in_batches_keeps_irreducible_rows(seed, monkeypatch):
    monkeypatch.setattr(bit_matrix, "_MIN_PROJECTION_WORK", 0)
    monkeypatch.setattr(reduction, "_BATCH_ENTRIES", 2000)
    table = np.unique(make_skewed_table(np.random.default_rng(seed), 1500, 40), axis=0)
    expected = [
        str(index)
        for index, row in enumerate(table)
        if (table[(table >= row).all(axis=1) & (table != row).any(axis=1)].all(axis=0) != row).any()
    ]
    assert list(ff.reduce(ff.Context(table)).objects) == expected
