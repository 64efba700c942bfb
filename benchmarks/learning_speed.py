"""The time and memory of fitting, beside a random forest, on one thread."""

import resource
from functools import partial

from harness import build_parser, print_header, print_row, time_interleaved
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

import fuzzyfca as ff

TEST_ROWS = 5000


def make_table(n_rows):
    rows, labels = make_classification(
        n_rows + TEST_ROWS, 30, n_informative=15, n_classes=5, random_state=0
    )
    return (rows[:n_rows], labels[:n_rows]), (rows[n_rows:], labels[n_rows:])


def main():
    build_parser(__doc__).parse_args()
    ff.ConceptClassifier().fit(*make_table(3000)[0])  # compiles
    print_header(
        "Fitting 30 columns and 5 classes",
        *("model", "rows", "seconds", "forest's seconds", "ratio", "accuracy", "forest's"),
        "peak MB so far, before the forest",
    )
    concept, fused = ff.ConceptClassifier(n_jobs=1), ff.FCLSCLClassifier(n_jobs=1)
    for model, n_rows in (concept, 1000), (concept, 10_000), (concept, 100_000), (fused, 1000):
        train, test = make_table(n_rows)
        forest = RandomForestClassifier(random_state=0)
        # The second round of a short fit excludes the import of PyTorch.
        [(_, seconds)] = time_interleaved(partial(model.fit, *train), rounds=2, timeout=25)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        [(_, rival)] = time_interleaved(partial(forest.fit, *train), rounds=2)
        accuracies = model.score(*test), forest.score(*test)
        print_row(type(model).__name__, n_rows, seconds, rival, rival / seconds, *accuracies, peak)


if __name__ == "__main__":
    main()
