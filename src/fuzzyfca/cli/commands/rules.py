"""`fuzzyfca rules`: implications, association rules, or the check of one rule."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import fuzzyfca as ff
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.validation import validate_count
from fuzzyfca.cli.options import (
    OUTPUT,
    ConstraintOptions,
    InputOptions,
    Jobs,
    MaxConcepts,
    MethodOptions,
    MinSupport,
    Table,
    mark_output,
)
from fuzzyfca.cli.output import output_frame, print_lines, print_stderr, save_result
from fuzzyfca.errors import InputError

_TERMINAL_LIMIT = 20


def run_rules_command(
    table: Table,
    /,
    *,
    min_support: MinSupport = "0",
    min_confidence: str | None = None,
    conclusion: str | None = None,
    max_premise_size: int | None = None,
    sort_by: Literal[
        "support", "confidence", "lift", "leverage", "conviction", "p_value"
    ] = "support",
    limit: int | None = None,
    check: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    check_file: Path | None = None,
    basis: Literal["canonical", "proper"] = "canonical",
    sentences: bool = False,
    output: Annotated[Path | None, OUTPUT, mark_output("table", "rules")] = None,
    max_rules: int | None = 2_000_000,
    max_concepts: MaxConcepts = "auto",
    n_jobs: Jobs = None,
    input_options: InputOptions = InputOptions(),
    method_options: MethodOptions = MethodOptions(),
    constraint_options: ConstraintOptions = ConstraintOptions(),
) -> None:
    """Find the rules that hold in a table, or check one.

    The rules are the canonical basis: the fewest implications from which all others follow.
    With `--min-confidence`, `--conclusion` or `--max-premise-size` they are association rules,
    which may have exceptions.

    Example: `fuzzyfca rules animals.csv --min-support 2 --min-confidence 80% -o rules.xlsx`

    Parameters
    ----------
    min_confidence
        List association rules with at least this confidence: 0.8 or 80%.
    conclusion
        List association rules that conclude this attribute, or each of a comma-separated list.
        `--min-confidence` then defaults to 80%.
    max_premise_size
        List association rules with one attribute as conclusion and at most this many in the
        premise. `--min-confidence` then defaults to 80%.
    sort_by
        List the best rules by this measure first.
    limit
        List only this number of rules. In a terminal, the default is 20.
    check
        Check one rule, such as "flies, small -> has wings", and list its counterexamples.
    check_file
        Evaluate the rules that -o NAME.json saved from another table.
    basis
        For implications: `proper` lists every minimal premise instead of the fewest rules.
    output
        Write to this file instead of printing (.csv, .xlsx, .parquet, .json, .tex, ...).
    sentences
        Print the rules as sentences.
    max_rules
        Fail above this many rules; `none` is no limit.
    max_concepts
        Fail above this many concepts. `auto` is 200 million, or 20 million for association rules;
        `none` is no limit.
    """
    if sentences and output is not None and output.suffix.lower() != ".txt":
        raise InputError("--sentences needs a .txt file as --output, or no --output.")
    if limit is not None:
        validate_count("limit", limit)
    is_association = (min_confidence, conclusion, max_premise_size) != (None, None, None)
    context, implied = input_options.load_context(table)
    arguments = constraint_options.to_arguments(context, implied)
    has_search_option = is_association or limit or min_support != "0" or sort_by != "support"
    if basis == "proper" and (is_association or check or check_file):
        raise InputError("--basis applies only to a list of implications. Omit it.")
    if check_file is not None:
        if has_search_option or check or sentences or method_options != MethodOptions():
            raise InputError(
                "--check-file evaluates saved rules with their own method. Omit the options that "
                "select, sort or format rules."
            )
        output_frame(ff.read_rules(check_file).check(context, **arguments), output)
        return
    if check is not None:
        if has_search_option or output:
            raise InputError(
                "--check evaluates one rule. Omit --min-support, --min-confidence, --conclusion, "
                "--max-premise-size, --sort-by, --limit and --output."
            )
        method = None if method_options == MethodOptions() else method_options.build_method()
        rule = ff.check_rule(context, check, method=method, **arguments)
        constraint_options.report_repair(rule._encoding.problem.repaired)
        _print_rule_check(rule)
        return
    arguments |= {"max_rules": max_rules, "max_concepts": max_concepts}
    arguments |= {"method": method_options.build_method(), "min_support": min_support}
    if not is_association:
        rule_set = ff.implications(context, basis=basis, **arguments)
    else:
        if min_confidence is not None:
            arguments["min_confidence"] = min_confidence
        arguments |= {"conclusion": conclusion, "max_premise_size": max_premise_size}
        rule_set = ff.association_rules(context, n_jobs=n_jobs, **arguments)
    constraint_options.report_repair(rule_set._problem.repaired)
    print_stderr(rule_set.headline)
    if limit is None and output is None and sys.stdout.isatty():
        limit = _TERMINAL_LIMIT
    if sort_by != "support":
        rule_set = rule_set.sort_by(sort_by)
    n_omitted = 0 if limit is None else max(len(rule_set) - limit, 0)
    _output_rules(rule_set[:limit] if n_omitted else rule_set, output, sentences)
    if n_omitted:
        sys.stdout.flush()
        print_stderr(
            f"and {format_count(n_omitted, 'more rule')}. These are the best {limit:,} by "
            f"{sort_by}; see --sort-by, --limit and --output."
        )


def _output_rules(rule_set: ff.RuleSet, output: Path | None, sentences: bool) -> None:
    if output is not None:
        save_result(rule_set, output)
    elif sentences:
        print_lines(rule_set.sentences() if len(rule_set) else [str(rule_set)])
    elif sys.stdout.isatty():
        print_lines(rule_set.lines())
    else:
        output_frame(rule_set.to_frame(), None)


def _print_rule_check(rule: ff.Rule) -> None:
    if not rule._encoding.context.is_crisp:
        print_stderr(f"Method: {rule.method}")
    print_lines([f"The rule {'holds' if rule.holds else 'does not hold'}. {rule.sentence}"])
    if isinstance(rule.method, ff.Closure):
        print_lines([f"Its degree of validity is {rule.validity:g}."])
    if rule.support:
        print_stderr(
            f"Lift {rule.lift:.3g}, leverage {rule.leverage:.3g}, "
            f"conviction {rule.conviction:.3g}, p-value {rule.p_value:.3g}"
        )
    if not rule.holds:
        print_lines(["Contradicted by:", *(f"  {name}" for name in rule.counterexamples)])
