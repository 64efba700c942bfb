"""Accuracy with clean and with wrong labels, on numeric and mixed tables, beside the peers.

cleanlab's rows need that package. Those of FIGS come from the cache; see learning_peers.py.
"""

import importlib.util

import numpy as np
from harness import print_header, print_row
from learning_peers import PEERS, score_ranking
from learning_trials import HELD_OUT, Cache, iter_trials, parse_arguments

import fuzzyfca as ff


def make_evaluator(kind, **options):
    def evaluate_trial(trial):
        model = kind(random_state=trial.seed, **options).fit(trial.train, trial.given)
        result = {"accuracy": model.score(trial.test, trial.answers)}
        if kind is ff.ConceptRuleClassifier:
            return result
        return result | score_ranking(
            trial, np.argsort(model.label_issues()["row"].to_numpy()[::-1])
        )

    return evaluate_trial


OURS = {
    "ConceptClassifier": make_evaluator(ff.ConceptClassifier, n_jobs=1),
    "without mined concepts": make_evaluator(ff.ConceptClassifier, n_jobs=1, mine_concepts=False),
    "ConceptRuleClassifier": make_evaluator(ff.ConceptRuleClassifier),
}
RANKINGS = {"ConceptClassifier", "without mined concepts", "cleanlab, SVC"}
MIXED_ONLY = {"gradient boosting, grid-searched"}  # it fits one tree per class, 13 times


def main():
    arguments, numeric, mixed = parse_arguments(__doc__)
    tables, models = numeric | mixed, OURS | PEERS
    caches = {name: Cache(arguments.cache, name) for name in models}
    if not caches["FIGS, 12 splits"].results:
        del models["FIGS, 12 splits"]
    if not caches["cleanlab, SVC"].results and not importlib.util.find_spec("cleanlab"):
        del models["cleanlab, SVC"]

    def format_percents(model, names, figure="accuracy", noises=arguments.noise):
        if model in MIXED_ONLY and not mixed.keys() >= set(names):
            return ""
        results = [
            [
                caches[model].get_result(trial, models[model])[figure]
                for name in names
                for trial in iter_trials(name, *tables[name], noise)
            ]
            for noise in noises
        ]
        return " / ".join(f"{100 * mean:.1f}" for mean in np.mean(results, axis=1))

    noisy = [noise for noise in arguments.noise if noise != "clean"]
    for title, is_held_out in ("Held-out tables", True), ("Development tables", False):
        groups = {"all": tables, "numeric": numeric, "mixed": mixed}
        groups = {
            label: [name for name in group if (name in HELD_OUT) == is_held_out]
            for label, group in groups.items()
        }
        if not all(groups.values()):
            continue
        print_header(f"{title}: accuracy in %, {' / '.join(arguments.noise)}", "model", *groups)
        for model in models:
            print_row(model, *(format_percents(model, names) for names in groups.values()))
        if noisy:
            print_header(f"{title}: average precision in finding wrong labels", "ranking", *groups)
            for model in [each for each in models if each in RANKINGS]:
                cells = (
                    format_percents(model, names, "precision", noisy) for names in groups.values()
                )
                print_row(model, *cells)

    print_header("By table", "table", *models)
    for name in tables:
        print_row(
            name + "*" * (name in HELD_OUT), *(format_percents(each, [name]) for each in models)
        )


if __name__ == "__main__":
    main()
