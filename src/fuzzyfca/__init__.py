"""Formal Concept Analysis of graded data: lattices, rules, pictures and classifiers."""

lazy from fuzzyfca.clustering.cmeans import FuzzyCMeans
lazy from fuzzyfca.constraints.model import Constraints
lazy from fuzzyfca.constraints.repair import Repair, repair
lazy from fuzzyfca.constraints.suggestions.api import Suggestions, suggest_constraints
lazy from fuzzyfca.core.context import Context
lazy from fuzzyfca.core.degrees import FuzzySets
lazy from fuzzyfca.core.logic import Logic
lazy from fuzzyfca.core.operations import (
    complement_context,
    concatenate_contexts,
    transpose_context,
)
lazy from fuzzyfca.encoding.methods import Closure, Method, OneSided, Threshold
lazy from fuzzyfca.errors import (
    ClusterError,
    FileError,
    FuzzyFCAError,
    InputError,
    LimitError,
    MissingExtraError,
    NoConceptError,
    TooManyConceptsError,
)
lazy from fuzzyfca.io.formats.toml import read_class_names, read_scales
lazy from fuzzyfca.io.persistence.exploration import load_exploration, save_exploration
lazy from fuzzyfca.io.persistence.model import load_model, save_model
lazy from fuzzyfca.io.persistence.rules import read_rules
lazy from fuzzyfca.io.reading import read, read_constraints, read_lattice, read_table
lazy from fuzzyfca.io.writing import write
lazy from fuzzyfca.lattice.api import concept_lattice, count_concepts, iter_concepts
lazy from fuzzyfca.lattice.concept import Concept
lazy from fuzzyfca.lattice.factorization import Factorization, factorize_context
lazy from fuzzyfca.lattice.granular import GranularSpace, granular_concepts
lazy from fuzzyfca.lattice.hierarchy.api import build_hierarchy
lazy from fuzzyfca.lattice.hierarchy.comparison import HierarchyComparison, compare_hierarchies
lazy from fuzzyfca.lattice.hierarchy.model import Hierarchy, HierarchyClass
lazy from fuzzyfca.lattice.impact import Impact, constraint_impact
lazy from fuzzyfca.lattice.lattice import Lattice
lazy from fuzzyfca.lattice.measures.stability import Stability
lazy from fuzzyfca.lattice.reduction import clarify, reduce
lazy from fuzzyfca.lattice.stream import ConceptStream
lazy from fuzzyfca.learning.classifier import ConceptClassifier
lazy from fuzzyfca.learning.explanation import Explanation, RuleExplanation
lazy from fuzzyfca.learning.fclscl import FCLSCLClassifier
lazy from fuzzyfca.learning.label_issues import find_label_issues
lazy from fuzzyfca.learning.rule_classifier import ConceptRuleClassifier
lazy from fuzzyfca.plotting.api import plot
lazy from fuzzyfca.rules.associations import association_rules
lazy from fuzzyfca.rules.check import check_rule
lazy from fuzzyfca.rules.exploration import Exploration, explore
lazy from fuzzyfca.rules.implications import implications
lazy from fuzzyfca.rules.rule import Rule
lazy from fuzzyfca.rules.rule_set import RuleSet
lazy from fuzzyfca.rules.saved_rules import SavedRules
lazy from fuzzyfca.scaling.api import scale
lazy from fuzzyfca.scaling.scaler import Scaler
lazy from fuzzyfca.search.estimate import Estimate, estimate_concepts
lazy from fuzzyfca.subgroups.api import find_subgroups
lazy from fuzzyfca.subgroups.subgroup import Subgroup
lazy from fuzzyfca.subgroups.subgroup_set import SubgroupSet

__version__ = "0.2.0"

__all__ = [
    "Closure",
    "ClusterError",
    "Concept",
    "ConceptClassifier",
    "ConceptRuleClassifier",
    "ConceptStream",
    "Constraints",
    "Context",
    "Estimate",
    "Explanation",
    "Exploration",
    "FCLSCLClassifier",
    "Factorization",
    "FileError",
    "FuzzyCMeans",
    "FuzzyFCAError",
    "FuzzySets",
    "GranularSpace",
    "Hierarchy",
    "HierarchyClass",
    "HierarchyComparison",
    "Impact",
    "InputError",
    "Lattice",
    "LimitError",
    "Logic",
    "Method",
    "MissingExtraError",
    "NoConceptError",
    "OneSided",
    "Repair",
    "Rule",
    "RuleExplanation",
    "RuleSet",
    "SavedRules",
    "Scaler",
    "Stability",
    "Subgroup",
    "SubgroupSet",
    "Suggestions",
    "Threshold",
    "TooManyConceptsError",
    "association_rules",
    "build_hierarchy",
    "check_rule",
    "clarify",
    "compare_hierarchies",
    "complement_context",
    "concatenate_contexts",
    "concept_lattice",
    "constraint_impact",
    "count_concepts",
    "estimate_concepts",
    "explore",
    "factorize_context",
    "find_label_issues",
    "find_subgroups",
    "granular_concepts",
    "implications",
    "iter_concepts",
    "load_exploration",
    "load_model",
    "plot",
    "read",
    "read_class_names",
    "read_constraints",
    "read_lattice",
    "read_rules",
    "read_scales",
    "read_table",
    "reduce",
    "repair",
    "save_exploration",
    "save_model",
    "scale",
    "suggest_constraints",
    "transpose_context",
    "write",
]
