"""Entry point of the command line: command registration and exit statuses."""

import gc
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout

from cyclopts import App, CycloptsError, Group, Parameter, UnusedCliTokensError

from fuzzyfca import __version__
from fuzzyfca._utils.formatting import format_names
from fuzzyfca.cli.interrupts import SignalInterrupt, propagate_interrupts
from fuzzyfca.cli.output import print_stderr, validate_distinct_paths
from fuzzyfca.cli.streams import CheckedOutput, configure_streams
from fuzzyfca.errors import FuzzyFCAError

# The lines of `fuzzyfca --help`, defined here so that it imports no command module.
SUMMARIES = {
    "Concepts and rules": {
        "concepts": "Find a table's concepts, and print, draw or save them.",
        "hierarchy": "Build the class hierarchy, and print, draw or export it as OWL.",
        "compare": "Compare the class hierarchies of two releases of a table.",
        "count": "Count the concepts, or estimate their number.",
        "rules": "Find implications or association rules, or check one.",
        "subgroups": "Find the groups of rows in which a target deviates most.",
        "factorize": "Cover a table with a few concepts.",
        "explore": "Complete a table by answering questions about its rules.",
    },
    "Preparing a table": {
        "scale": "Turn measurements and categories into degrees.",
        "suggest": "Draft constraints from what the table shows.",
        "constraints": "Check a constraints file by itself.",
        "repair": "Make a table agree with its constraints.",
        "convert": "Write a table or a saved lattice in another format.",
    },
    "Learning": {
        "train": "Fit a classifier, even if some labels are wrong.",
        "predict": "Give new rows their class, with a trained model.",
        "evaluate": "Measure a classifier by cross-validation.",
        "labels": "List the rows whose label is probably wrong.",
        "cluster": "Give each row its memberships in fuzzy clusters.",
    },
    "Installation": {
        "compile": "Compile everything now, for a container image or CI.",
    },
}

HELP = """Formal Concept Analysis of graded data.

Example: `fuzzyfca concepts animals.csv --constraints animals.toml -o animals.html`

`fuzzyfca COMMAND --help` lists a command's options.
"""


def _build_app(arguments: Sequence[str]) -> App:
    app = App(
        name="fuzzyfca",
        help=HELP,
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for group_index, (title, summaries) in enumerate(SUMMARIES.items()):
        group = Group(title, sort_key=group_index)
        for index, (name, summary) in enumerate(summaries.items()):
            app.command(
                f"{__package__}.commands.{name}:run_{name}_command",  # imported when called
                name=name,
                help=None if name in arguments else summary,  # a summary would hide the docstring
                group=group,
                sort_key=index,
                validator=validate_distinct_paths,
            )
    app["--help"].group = app["--version"].group = Group("Options", sort_key=len(SUMMARIES))
    return app


def _format_usage_error(error: CycloptsError) -> str:
    command = " ".join(["fuzzyfca", *(error.command_chain or ()), "--help"])
    message = str(error)
    if isinstance(error, UnusedCliTokensError):
        message = (
            f"Did not expect {format_names(error.unused_tokens or [])}. Put -o before an "
            "output, and quotes around a name with spaces."
        )
    return f"{message}\n`{command}` lists the options."


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return the exit status: 2 for invalid input."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with (
            propagate_interrupts(),
            warnings.catch_warnings(),
            redirect_stdout(CheckedOutput(sys.stdout)),
        ):
            warnings.showwarning = lambda message, *_, **__: print_stderr(t"Warning: {message}")
            try:
                status = _build_app(arguments)(arguments, exit_on_error=False, print_error=False)
            finally:
                sys.stdout.flush()
    except FuzzyFCAError as error:
        print_stderr(t"Error: {error}")
        return 2
    except CycloptsError as error:
        print_stderr(f"Error: {_format_usage_error(error)}")
        return 2
    except SignalInterrupt as interrupt:
        return 128 + interrupt.signal_number
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader has closed the pipe, as `head` does
        return 141
    return status or 0


def run_script() -> int:
    """Configure the process and run `main`."""
    # Imports make many objects and no garbage: collecting them is a fifth of a short command.
    gc.set_threshold(500_000)
    configure_streams()
    status = main()
    gc.freeze()
    return status
