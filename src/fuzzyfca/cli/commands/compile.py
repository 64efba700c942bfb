"""`fuzzyfca compile`: fill the kernel cache, by small calls that reach every kernel signature."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import fuzzyfca as ff
from fuzzyfca._kernels.cache import KernelCache
from fuzzyfca.cli.output import print_stderr
from fuzzyfca.errors import FileError
from fuzzyfca.learning.similarity import Similarity


def run_compile_command() -> None:
    """Compile everything for this machine now, so that no later command waits for it.

    Run it when you build a container image, or before a CI job saves its cache. The environment
    variable NUMBA_CACHE_DIR sets the cache directory.

    Example: `fuzzyfca compile`
    """
    with warnings.catch_warnings(action="ignore"):  # they concern the sample data
        for subject, run_calls in STEPS.items():
            print_stderr(f"Compiling {subject}")
            run_calls()
            if error := KernelCache.write_error:
                raise FileError(
                    f"Cannot write the kernel cache: {error.strerror} ({error.filename}). Set "
                    "NUMBA_CACHE_DIR to a writable directory with free space."
                )
    print_stderr("The cache is complete.")


def _make_degrees(n_rows: int, n_columns: int, density: float) -> np.ndarray:
    rng = np.random.default_rng(0)
    return rng.choice([0.5, 1], (n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < density)


def _make_context(n_rows: int = 8, n_columns: int = 6) -> ff.Context:
    return ff.Context(_make_degrees(n_rows, n_columns, 0.5))


def _make_sparse_context() -> ff.Context:
    return ff.Context(sparse.csr_array(_make_degrees(300, 200, 0.01)))


def _make_labelled_table() -> tuple[pd.DataFrame, np.ndarray]:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "c"])
    return table, (table["a"] + table["b"] > 0).to_numpy()


def _run_searches() -> None:
    for shape in (8, 6), (6, 8), (80, 6):  # one tier, transposed, and two tiers
        ff.concept_lattice(_make_context(*shape))
    ff.count_concepts(_make_sparse_context())


def _run_lattice_measures() -> None:
    for context in _make_context(), _make_sparse_context():
        lattice = ff.concept_lattice(context)
        lattice.to_frame(sort_by="stability")
        lattice.lower_covers(lattice.join(0, 1))
    ff.concept_lattice(ff.Context(np.eye(1000))).lower_covers(0)  # sparse enough for row lists
    tall = sparse.random_array((40_000, 200), density=0.01, rng=0) > 0
    ff.concept_lattice(ff.Context(tall)).extents()  # tall enough for projections
    # The complete lattice is too large for exact stability, so this computes bounds.
    ff.concept_lattice(ff.Context(1 - np.eye(24)), min_support=23).stability()
    ff.factorize_context(_make_context())
    ff.build_hierarchy(_make_context())


def _run_repairs() -> None:
    ff.repair(_make_context(), ff.Constraints({"0": "1"}, [["2", "3"]]))


def _run_rule_searches() -> None:
    for context in _make_context(20, 6), _make_sparse_context():
        ff.association_rules(context, min_support=1, min_confidence=0.5).to_frame()
        ff.association_rules(context, min_support=1, max_premise_size=2).to_frame()


def _run_layout() -> None:
    with tempfile.TemporaryDirectory() as directory:
        ff.write(ff.concept_lattice(_make_context()), Path(directory, "lattice.html"))


def _run_subgroup_search() -> None:
    ff.find_subgroups(*_make_labelled_table())


def _run_estimators() -> None:
    table, labels = _make_labelled_table()
    ff.FuzzyCMeans().fit(table)
    for classifier in ff.ConceptClassifier(), ff.ConceptRuleClassifier():
        classifier.fit(table, labels).predict(table)
    # Whether a fit uses this distance depends on the data.
    for dtype in np.float32, np.float64:
        points = table.to_numpy(dtype)
        Similarity("", np.ones(3), is_manhattan=True).compute_distances(points, points)


STEPS = {
    "the concept search": _run_searches,
    "covers and measures": _run_lattice_measures,
    "repairs": _run_repairs,
    "rules": _run_rule_searches,
    "pictures": _run_layout,
    "subgroups": _run_subgroup_search,
    "clustering and classifiers": _run_estimators,
}
