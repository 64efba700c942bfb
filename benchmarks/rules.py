"""The canonical basis against odis, and association rules against mlxtend and pyfim, on one thread.

pip install odis-python mlxtend pyfim; python benchmarks/rules.py [--data DIR]
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import fim
import numpy as np
import odis
from harness import build_parser, print_header, print_row, time_interleaved
from mlxtend import frequent_patterns
from scipy import sparse

import fuzzyfca as ff


def make_random_table(n_objects, n_attributes, density):
    crosses = np.random.default_rng(0).random((n_objects, n_attributes)) < density
    return f"r{n_objects}x{n_attributes}, {density}", ff.Context(crosses)


def time_bases(tables):
    print_header("Canonical basis", "input", "rules", "odis (s)", "fuzzyfca (s)", "ratio")
    for name, context in tables:
        with tempfile.TemporaryDirectory() as directory:
            ff.write(context, Path(directory, "table.cxt"))
            peer_result = odis.FormalContext.from_file(str(Path(directory, "table.cxt")))
        (expected, peer_seconds), (rules, seconds) = time_interleaved(
            peer_result.canonical_basis_optimised,
            lambda context=context: ff.implications(context, progress=False),
        )
        ours = {(frozenset(r.premise), frozenset(r.premise | r.conclusion)) for r in rules}
        assert ours == {(frozenset(p), frozenset([*p, *c])) for p, c in expected}, name
        print_row(name, len(rules), peer_seconds, seconds, peer_seconds / seconds)


def mine_peer_rules(frame, share, confidence):
    itemsets = frequent_patterns.fpgrowth(frame, min_support=share - 1e-9, use_colnames=True)
    with np.errstate(invalid="ignore"):
        return frequent_patterns.association_rules(
            itemsets, len(frame), min_threshold=confidence - 1e-9
        )


def check_associations(rules, peer_result, n_objects):
    """Each of ours is one of theirs, and each of theirs follows from ours, with equal figures."""
    sides = zip(peer_result["antecedents"], peer_result["consequents"], strict=True)
    figures = dict(
        zip(sides, peer_result[["support", "confidence", "lift"]].to_numpy(), strict=True)
    )
    edges = {}
    for rule in rules:
        premise, conclusion = frozenset(rule.premise), frozenset(rule.conclusion)
        if premise:  # mlxtend has no empty premises
            ours = rule.support / n_objects, rule.confidence, rule.lift
            assert np.allclose(figures[premise, conclusion], ours), rule
        edges.setdefault(premise, []).append((premise | conclusion, rule))
    for (premise, conclusion), (support, confidence, _) in figures.items():
        # From the closure of the premise, cover edges lead down to that of the whole rule.
        intent, goal = (frozenset(rules.closure(side)) for side in (premise, premise | conclusion))
        derived = 1.0
        while intent != goal:
            intent, rule = next(edge for edge in edges[intent] if edge[0] <= goal)
            derived *= rule.confidence
            assert intent != goal or np.isclose(rule.support / n_objects, support)
        assert np.isclose(derived, confidence)


def time_associations(cases, confidence=0.6):
    columns = "input", "support", "mlxtend's rules", "ours", "mlxtend (s)", "fuzzyfca (s)", "ratio"
    print_header(f"Association rules, confidence {confidence}", *columns)
    for (name, context), percent in cases:
        frame = context.to_frame() > 0
        options = {"min_support": f"{percent}%", "min_confidence": confidence, "n_jobs": 1}
        (peer_result, peer_seconds), (rules, seconds) = time_interleaved(
            lambda frame=frame, percent=percent: mine_peer_rules(frame, percent / 100, confidence),
            lambda context=context, options=options: ff.association_rules(context, **options),
        )
        check_associations(rules, peer_result, len(frame))
        figures = len(peer_result), len(rules), peer_seconds, seconds, peer_seconds / seconds
        print_row(name, f"{percent}%", *figures)


def make_baskets(n_baskets=50_000, n_items=5_000):
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(2, n_items + 2)
    items = rng.choice(n_items, (n_baskets, 12), p=weights / weights.sum())
    sizes = rng.integers(1, 13, n_baskets)
    return [sorted(set(row[:size])) for row, size in zip(items.tolist(), sizes, strict=True)]


def time_best(*callables, rounds=7):
    """Return (answer, least processor seconds) for each callable, run alternately."""
    results = [(None, np.inf)] * len(callables)
    for _ in range(rounds):
        for index, function in enumerate(callables):
            start_time = time.process_time()
            answer = function()
            results[index] = answer, min(results[index][1], time.process_time() - start_time)
    return results


def time_basket_rules(name, baskets):
    columns = "support", "list", "rules", "arules (s)", "fpgrowth (s)", "fuzzyfca (s)", "ratio"
    print_header(f"{name} against pyfim, confidence 0.5", *columns, "to_frame (s)")
    rows = np.repeat(np.arange(len(baskets)), list(map(len, baskets)))
    context = ff.Context(sparse.csr_array((np.ones(len(rows)), (rows, np.concatenate(baskets)))))
    for support in 50, 10:
        mine = partial(
            ff.association_rules, context, min_support=support, min_confidence=0.5, n_jobs=1
        )
        for kind, options in ("non-redundant", {}), ("generators", {"max_premise_size": 30}):
            peer_options = {"supp": -support, "conf": 50, "mode": "o", "report": "a"}
            (_, arules), (expected, fpgrowth), (rules, seconds) = time_best(
                partial(fim.arules, baskets, **peer_options),
                partial(fim.fpgrowth, baskets, target="r", **peer_options),
                partial(mine, **options),
            )
            if options:  # pyfim also lists the premises that are not minimal
                supports = {(frozenset(p), c): count for c, p, count in expected}
                for rule in rules:
                    key = frozenset(map(int, rule.premise)), int(*rule.conclusion)
                    assert supports[key] == rule.support
            unused = iter([mine(**options) for _ in range(3)])  # a rule set caches its measures
            ((_, export),) = time_best(lambda unused=unused: next(unused).to_frame(), rounds=3)
            ratio = min(arules, fpgrowth) / seconds
            print_row(support, kind, len(rules), arules, fpgrowth, seconds, ratio, export)


def main():
    options = build_parser(__doc__)
    options.add_argument("--skip", nargs="*", default=(), help="odis takes a minute on mushroom")
    arguments = options.parse_args()
    tables = [
        make_random_table(100, 30, 0.3),
        make_random_table(2000, 40, 0.1),
        make_random_table(20, 100, 0.2),
    ]
    cases = [(make_random_table(30, 10, 0.6), 10), (make_random_table(1000, 16, 0.6), 10)]
    if arguments.data:
        names = "tictactoe", "nursery", "mushroom"
        real = {name: ff.read(arguments.data / "mining" / f"{name}.dat") for name in names}
        tables += [(name, real[name]) for name in names if name not in arguments.skip]
        cases += [(("tictactoe", real["tictactoe"]), 2), (("mushroom", real["mushroom"]), 40)]
    name, baskets = "Random baskets", make_baskets()
    if arguments.data:
        lines = (arguments.data / "mining" / "retail.dat").read_text().splitlines()
        name, baskets = "retail", [list(map(int, line.split())) for line in lines]
    time_basket_rules(name, baskets)
    time_bases(tables)
    time_associations(cases)


if __name__ == "__main__":
    main()
