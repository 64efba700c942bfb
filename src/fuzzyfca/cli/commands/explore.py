"""`fuzzyfca explore`: attribute exploration, with the user as the expert."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import fuzzyfca as ff
from fuzzyfca._utils.formatting import format_count
from fuzzyfca.cli.options import (
    OUTPUT,
    Alpha,
    ConstraintOptions,
    ConstraintsFile,
    ContextFile,
    InputOptions,
    MethodOptions,
    Table,
    TableFile,
    mark_output,
)
from fuzzyfca.cli.output import (
    output_frame,
    print_stderr,
    save_result,
    validate_distinct_paths,
    validate_output_path,
)
from fuzzyfca.errors import InputError
lazy from fuzzyfca.rules.notation import fill_degrees, format_conjunction, parse_side


def run_explore_command(
    table: Table,
    /,
    *,
    state: Annotated[Path | None, mark_output()] = None,
    output: Annotated[ContextFile, OUTPUT] = None,
    save_rules: TableFile = None,
    save_constraints: ConstraintsFile = None,
    alpha: Alpha = None,
    input_options: InputOptions = InputOptions(),
    constraint_options: ConstraintOptions = ConstraintOptions(),
) -> None:
    """Complete a table by answering questions: confirm each rule, or give a counterexample.

    Every answer is saved immediately. Stop at any time, and run the same command to resume.

    Example: `fuzzyfca explore animals.csv -o completed.csv --save-constraints learned.toml`

    Parameters
    ----------
    state
        The file that stores the answers. For animals.csv it is animals.exploration.json, in the
        current directory.
    output
        Write the completed table to this file, instead of printing it.
    save_rules
        Write the accepted rules to this file (.csv, .xlsx, .txt, ...).
    save_constraints
        Write a constraints file (.toml): those given, and the accepted rules that fit one.
    """
    state = state or Path(f"{table.stem}.exploration.json")
    validate_output_path(state)
    outputs = {"output": output, "save_rules": save_rules, "save_constraints": save_constraints}
    inputs = {"table": table, "input": input_options, "constraints": constraint_options}
    validate_distinct_paths(**inputs, **outputs, state=state)
    context, implied = input_options.load_context(table)
    method = MethodOptions(alpha=alpha).build_method()
    exploration = ff.Exploration(
        context, method, **constraint_options.to_arguments(context, implied)
    )
    constraint_options.report_repair(exploration._problem.repaired)
    if state.is_file():
        exploration = _resume_exploration(exploration, state)
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` line editing)
    ff.save_exploration(exploration, state)  # fail early if the file is not writable
    try:
        while (question := exploration.question) is not None:
            _ask_question(exploration, question)
            ff.save_exploration(exploration, state)
    except (EOFError, KeyboardInterrupt) as error:
        print_stderr(f"\nStopped. The answers are in {state}; run the same command to resume.")
        if isinstance(error, KeyboardInterrupt):
            raise
        return
    _output_results(exploration, output, save_rules, save_constraints)


def _resume_exploration(initial: ff.Exploration, state: Path) -> ff.Exploration:
    """Return the saved exploration, after checking that its input equals that of `initial`."""
    saved = ff.load_exploration(state)
    if not saved.n_answers:
        return initial
    for field, name in (("examples", "table"), ("constraints", "constraints"), ("method", "alpha")):
        if getattr(saved, field) != getattr(initial, field):
            raise InputError(
                f"The exploration in {state} was started with other input: it differs in the "
                f"{name}. Use the original input to resume, or another --state file to restart."
            )
    print_stderr(f"Resuming from {state}, after {format_count(saved.n_answers, 'answer')}.")
    return saved


def _read_line(prompt: str) -> str:
    """Prompt on standard error, unless standard output is a terminal, which allows line editing."""
    if sys.stdout.isatty():
        return input(prompt).strip()
    print_stderr(prompt, end="")
    return input().strip()


def _ask_question(exploration: ff.Exploration, question: ff.Rule) -> None:
    """Prompt until an answer is applied. Quitting raises `EOFError`, like Ctrl-D."""
    print_stderr(f"\nQuestion {exploration.n_answers + 1} ({exploration.n_open:,} open)")
    print_stderr(_format_question(question))
    while True:
        try:
            match _read_line("[y]es, [n]o, [u]ndo, [q]uit: ").casefold():
                case "y" | "yes":
                    return exploration.accept()
                case "u" | "undo":
                    return exploration.undo()
                case "q" | "quit":
                    raise EOFError
                case "n" | "no" if _ask_counterexample(exploration, question):
                    return None
        except InputError as error:
            print_stderr(error)


def _format_question(question: ff.Rule) -> str:
    premise, conclusion = map(format_conjunction, (question.premise, question.conclusion))
    if not question.support and premise:
        return f"Is it true that no object has {premise}?"
    subject = f"every object with {premise}" if premise else "every object"
    evidence = format_count(question.support, "object")
    return f"Does {subject} have {conclusion}? (So far: {evidence}.)"


def _ask_counterexample(exploration: ff.Exploration, question: ff.Rule) -> bool:
    """Prompt for a counterexample and add it. Return False if the user cancels."""
    if not (name := _read_line("Name a counterexample (or nothing, to go back): ")):
        return False
    exploration._validate_name(name)
    attributes = exploration.examples.columns
    prefix = f"{name!r} has {format_conjunction(question.premise)}. " if question.premise else ""
    others = [other for other in attributes.names if other not in question.premise]
    print_stderr(f"{prefix}It may have: {', '.join(others)}")
    while True:
        try:
            line = _read_line("Which of these does it have, between commas? ")
            degrees = fill_degrees(parse_side(line, attributes, "the counterexample"))
            break
        except InputError as error:
            print_stderr(error)
    # Any object with the premise refutes "no object has ...", even one with every attribute.
    is_exclusion = question.premise and not question.support
    (exploration.add if is_exclusion else exploration.reject)(name, question.premise | degrees)
    return True


def _output_results(
    exploration: ff.Exploration, output: Path | None, rules: Path | None, constraints: Path | None
) -> None:
    print_stderr(f"\n{exploration!r}")
    if rules is None:
        print_stderr(exploration.rules)
    else:
        save_result(exploration.rules, rules)
    if constraints is not None:
        save_result(exploration.to_constraints(), constraints)
    if output is not None:
        save_result(exploration.context, output)
        return
    frame = exploration.context._to_cell_frame()
    if exploration.context.is_crisp and not exploration.context.n_unknown:
        frame = frame.astype(int)
    output_frame(frame.reset_index(names="", allow_duplicates=True), None)
    if rules is None and constraints is None:
        print_stderr("To write files, run again with -o, --save-rules or --save-constraints.")
