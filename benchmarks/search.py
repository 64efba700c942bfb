"""Counting concepts beside pyfim, on one thread and on two. Both start from data in memory."""

import statistics
import time
from functools import partial

import fim
import inputs
import numpy as np
from harness import build_parser, print_header, print_row, time_interleaved

import fuzzyfca as ff


def count_with_pyfim(miner, algo, rows, min_support, runs):
    """Append the count and the seconds to `runs`. eclat's count can differ between calls."""
    start_time = time.perf_counter()
    spectrum = miner(rows, target="c", supp=-min_support, zmin=0, report="#", algo=algo)
    runs.append((int(sum(spectrum.values())), time.perf_counter() - start_time))


def compare_with_peer(title, tables, only):
    columns = "input", "support", "concepts", "pyfim s", "wrong runs", "fuzzyfca s", "ratio"
    print_header(title, *columns, "2 threads")
    ratios = []
    for name, context, min_support in tables:
        if only and not any(part in name for part in only):
            continue
        rows, runs = inputs.to_transactions(context), []
        ours = partial(ff.count_concepts, context, min_support=min_support, progress=False)
        _, _, (count, one), (again, two) = time_interleaved(
            partial(count_with_pyfim, fim.eclat, "o", rows, min_support, runs),
            partial(count_with_pyfim, fim.fpgrowth, "s", rows, min_support, runs),
            partial(ours, n_jobs=1),
            partial(ours, n_jobs=2),
            timeout=3,
        )
        # pyfim may leave out the top concept. Its best time includes the runs that lose others.
        n_wrong = sum(count - peer_count not in (0, 1) for peer_count, _ in runs)
        assert count == again and n_wrong < len(runs), (name, count, again, runs)
        peer_seconds = min(seconds for _, seconds in runs)
        ratios.append(peer_seconds / one)
        row = name, min_support, count, peer_seconds, n_wrong, one, ratios[-1]
        print_row(*row, f"{one / two:.2f}x")
    if ratios:
        print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    options = build_parser(__doc__)
    options.add_argument("only", nargs="*", help="run only the inputs whose names hold these")
    arguments = options.parse_args()
    for table in inputs.make_baskets(500, 500, 5), *map(np.eye, (8, 80)):  # compile each variant
        ff.count_concepts(table)
    compare_with_peer(
        "Counting concepts", inputs.iter_standard_inputs(arguments.data), arguments.only
    )
    compare_with_peer("Counting concepts: other shapes", inputs.iter_other_shapes(), arguments.only)
