"""A selection of top concepts has the measures and covers of the same concepts in the lattice."""

import numpy as np
import pytest

import fuzzyfca as ff
from fuzzyfca.lattice import top_concepts


@pytest.mark.parametrize("shape", [(60, 10), (10, 60)])
@pytest.mark.parametrize("max_work", [10**9, 2000])
def test_selection_matches_lattice_in_order_of_support(shape, max_work, monkeypatch):
    monkeypatch.setattr(top_concepts, "_MAX_STABILITY_WORK", max_work)
    lattice = ff.concept_lattice(np.random.default_rng(0).random(shape) < 0.4)
    indices = np.argsort(-lattice.supports, kind="stable")[:70]
    selection = top_concepts.TopConcepts(lattice, len(indices))

    ranks = {index: rank for rank, index in enumerate(indices.tolist())}
    covers = [[ranks[a], ranks[b]] for a, b in lattice.covers.tolist() if a in ranks]
    assert selection.covers.tolist() == sorted(covers)
    assert selection.compute_lifts() == pytest.approx(lattice.lift()[indices])
    stability = selection.compute_prefix_instability().to_stability().low
    assert (len(stability) < len(indices)) == (max_work == 2000)
    assert stability == pytest.approx(lattice.stability().low[indices[: len(stability)]])
