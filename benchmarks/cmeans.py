"""One iteration of fuzzy c-means on one thread, against the fuzzy-c-means package and k-means.

That package needs NumPy 1, whose wheels with BLAS end at Python 3.12:

    python3.12 -m venv fcm && fcm/bin/pip install fuzzy-c-means
    python benchmarks/cmeans.py --peer-python fcm/bin/python

An iteration's time is the difference between a long and a short fit, which leaves out the start.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from harness import build_parser, print_header, print_row

CASES = ((1_000_000, 16, 10, 4), (10_000, 64, 26, 8))  # points, features, clusters, iterations
ROUNDS = 3


def make_blobs(n_points, width, n_clusters):
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 0.7, (n_clusters, width))
    return centres[rng.integers(n_clusters, size=n_points)] + rng.normal(size=(n_points, width))


def measure_iteration_seconds(fit, iterations):
    """`fit(n)` runs at most n iterations, and returns how many it ran."""

    def time_fit(limit):
        start_time = time.process_time()
        process = fit(limit)
        return time.process_time() - start_time, process

    rounds = [(time_fit(1), time_fit(1 + iterations)) for _ in range(ROUNDS)]
    (short, few), (long, many) = (min(times) for times in zip(*rounds, strict=True))
    return (long - short) / (many - few)


def run_peer(directory, n_clusters, iterations):
    """Runs in the peer's environment."""
    from fcmeans import FCM

    points = np.load(directory / "points.npy")

    def fit(limit):
        model = FCM(n_clusters=n_clusters, max_iter=limit, error=1e-9, random_state=0)
        model.fit(points)
        centres[limit] = model.centers
        return limit

    centres = {}
    seconds = measure_iteration_seconds(fit, iterations)
    np.savez(directory / "peer.npz", seconds=seconds, start=centres[1], end=centres[1 + iterations])


def run_peer_process(python, points, n_clusters, iterations):
    with tempfile.TemporaryDirectory() as directory:
        np.save(Path(directory, "points.npy"), points)
        subprocess.run(
            [python, __file__, "peer", directory, str(n_clusters), str(iterations)],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            check=True,
        )
        with np.load(Path(directory, "peer.npz")) as saved:
            return dict(saved)


def compare_with_peer(python, n_points, width, n_clusters, iterations):
    from sklearn.cluster import KMeans

    import fuzzyfca as ff

    points = make_blobs(n_points, width, n_clusters)

    def fit_fuzzy(limit, start=points[:n_clusters]):
        return ff.FuzzyCMeans(n_clusters, init=start, max_iter=limit, tol=0, n_jobs=1).fit(points)

    def fit_kmeans(limit):
        return KMeans(n_clusters, init=points[:n_clusters], max_iter=limit, tol=0).fit(points)

    fit_fuzzy(1)  # loads the compiled kernel
    fuzzy = measure_iteration_seconds(lambda limit: fit_fuzzy(limit).n_iter_, 4 * iterations)
    k_means = measure_iteration_seconds(lambda limit: fit_kmeans(limit).n_iter_, 4 * iterations)
    tracemalloc.start()
    ff.FuzzyCMeans(n_clusters, max_iter=2, n_jobs=1).fit(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    peer_ms = speedup = "not run"
    if python is not None:
        peer = run_peer_process(python, points, n_clusters, iterations)
        assert np.allclose(
            fit_fuzzy(iterations, peer["start"]).cluster_centers_, peer["end"], 0, 1e-8
        )
        peer_ms, speedup = 1000 * float(peer["seconds"]), float(peer["seconds"]) / fuzzy
    print_row(
        f"{n_points:,} × {width}, {n_clusters}",
        *(
            1000 * fuzzy,
            peer_ms,
            speedup,
            1000 * k_means,
            peak / 1e6,
            8 * n_points * n_clusters / 1e6,
        ),
    )


def main():
    import warnings

    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    options = build_parser(__doc__)
    options.add_argument("--peer-python", help="a Python that has the fuzzy-c-means package")
    python = options.parse_args().peer_python
    print_header(
        "One iteration of fuzzy c-means, on one thread",
        *("points, clusters", "fuzzyfca, ms", "fuzzy-c-means, ms", "× faster", "KMeans, ms"),
        *("peak beside the data, MB", "of which memberships, MB"),
    )
    # The peer's random start merges centres, and the check of the answers follows it there.
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for case in CASES:
            compare_with_peer(python, *case)


if __name__ == "__main__":
    if sys.argv[1:2] == ["peer"]:
        run_peer(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
    else:
        main()
