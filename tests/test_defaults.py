"""An option has one default in every public function, method and command."""

import inspect
from collections import defaultdict

import pytest
from public_api import iter_public_callables

from fuzzyfca.cli.main import SUMMARIES, _build_app

# Uses of a name for a different option, as (name, owner): its default. docs/api.md gives reasons.
EXCEPTIONS = {
    ("top_k", "find_subgroups"): 10,
    ("top_k", "fuzzyfca subgroups"): 10,
    ("min_confidence", "suggest_constraints"): 0.95,
    ("min_confidence", "fuzzyfca suggest"): 0.95,
    ("min_confidence", "RuleSet.filter"): 0,
    ("max_rules", "ConceptRuleClassifier"): 12,
    ("missing", "scale"): "unknown",
    ("missing", "fuzzyfca scale"): "unknown",
    ("missing", "Scaler"): "absent",
    ("fuzzifier", "ConceptClassifier"): 1.4,
    ("fuzzifier", "FCLSCLClassifier"): 1.4,
    ("top", "ConceptClassifier.explain"): 3,
    ("top", "FCLSCLClassifier.explain"): 3,
    ("model", "read_table"): None,  # a fitted model; --model is the kind of classifier
    ("check", "fuzzyfca repair"): False,  # a switch; `rules --check` takes a rule
    ("scale", "fuzzyfca scale"): "auto",  # elsewhere it also turns scaling on
}
# Flags that apply only beside another. They default to None, and the library's default applies.
DEPENDENT_FLAGS = {"alpha", "logic", "max_rules", "min_confidence", "missing"}


def iter_defaults():
    """Yield (name, owner, default) for each optional parameter and flag."""
    for owner, function in iter_public_callables():
        for parameter in inspect.signature(function).parameters.values():
            if parameter.default is not parameter.empty:
                yield parameter.name, owner, parameter.default
    app = _build_app([])
    for command in (*summaries for summaries in SUMMARIES.values()):
        for argument in app[command].assemble_argument_collection():
            name, default = argument.field_info.name, argument.field_info.default
            is_unset = default is None and name in DEPENDENT_FLAGS
            if not (argument.children or is_unset or default is inspect.Parameter.empty):
                yield name, f"fuzzyfca {command}", default


def normalize_default(name, default):
    """Return one form for equivalent defaults, such as "95%" and 0.95."""
    if (name, default) in [("method", "threshold"), ("text", ())]:
        return None
    if isinstance(default, str) and default[:1].isdigit():
        return float(default.removesuffix("%")) / (100 if default.endswith("%") else 1)
    return str(default) if hasattr(default, "__fspath__") else default


@pytest.fixture(name="defaults", scope="module")
def collect_defaults():
    return {(name, owner): normalize_default(name, value) for name, owner, value in iter_defaults()}


def test_option_has_one_default(defaults):
    owners = defaultdict(lambda: defaultdict(list))
    for (name, owner), default in defaults.items():
        if (name, owner) not in EXCEPTIONS:
            owners[name][default].append(owner)
    assert {"count_concepts", "fuzzyfca count"} <= set(owners["max_concepts"]["auto"])
    assert {name: dict(groups) for name, groups in owners.items() if len(groups) > 1} == {}


def test_exceptions_have_listed_defaults(defaults):
    assert {key: defaults[key] for key in EXCEPTIONS} == EXCEPTIONS
