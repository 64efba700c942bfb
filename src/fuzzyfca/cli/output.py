"""Results go to standard output or a file, and notices to standard error.

Commands print user text only through this module, which escapes it. Control characters are escaped
in a pipe too, since `head` or `cat` would pass them on to the terminal.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

lazy import pandas as pd

import fuzzyfca as ff
from fuzzyfca._escaping import escape_controls, escape_formula
from fuzzyfca._messages import Message
from fuzzyfca._utils.atomic_write import check_not_read_only, is_stream
from fuzzyfca.cli.flags import format_flag
from fuzzyfca.cli.streams import discard_output
from fuzzyfca.errors import FileError
lazy from fuzzyfca.io.tables.flattening import escape_formulas
lazy from fuzzyfca.io.writing import SUFFIXES


def print_stderr(text: object, end: str = "\n") -> None:
    try:
        print(
            escape_controls(Message(text).format_text(format_flag)),
            end=end,
            file=sys.stderr,
            flush=True,
        )
    except OSError:  # there is nowhere to report it, and the results can still be written
        discard_output(sys.stderr)


def print_notes(notes: Iterable[object]) -> None:
    for note in notes:
        print_stderr(note)


def validate_output_path(path: Path, *kinds: str) -> None:
    """Raise `FileError` unless `path` is writable in one of these `kinds` of format."""
    suffixes = list(dict.fromkeys(suffix for kind in kinds for suffix in SUFFIXES[kind]))
    target = _resolve_path(path)
    if target.is_dir():
        raise FileError(
            f"{path} is a directory, and an output never replaces one. Use another path."
        )
    is_target_stream = is_stream(path)
    has_default_format = is_target_stream and not path.suffix and {".csv", ".toml"} & {*suffixes}
    if suffixes and path.suffix.lower() not in suffixes and not has_default_format:
        raise FileError(f"Cannot write {path}. End its name in one of {', '.join(suffixes)}.")
    check_not_read_only(path)
    if is_target_stream:
        return
    if not target.parent.is_dir():
        raise FileError(f"The directory of {path} does not exist. Create it, or choose another.")
    if not os.access(target.parent, os.W_OK):
        raise FileError(f"The directory of {path} is not writable. Choose another.")


def validate_distinct_paths(**arguments: object) -> None:
    """Raise `FileError` if two path arguments refer to one file, so that no input is replaced."""
    paths = [entry for entry in _iter_paths(arguments) if not entry[1].is_char_device()]
    for (first_name, first), (second_name, second) in combinations(paths, 2):
        if (first_name, second_name) == ("old", "new"):  # both are inputs of `compare`
            continue
        if first == second or (first.exists() and second.exists() and first.samefile(second)):
            raise FileError(
                f"The arguments {first_name} and {second_name} refer to the same file, {second}. "
                "Use a different output path."
            )


def _iter_paths(arguments: Mapping[str, object]) -> Iterator[tuple[str, Path]]:
    for name, value in arguments.items():
        if isinstance(value, Path):
            yield name.replace("_", "-"), _resolve_path(value)
        elif is_dataclass(value):
            yield from _iter_paths(vars(value))


def _resolve_path(path: Path) -> Path:
    """Return the target of `path`, which need not exist but must be a valid path."""
    try:
        resolved = path.expanduser().resolve()
        resolved.exists()
    except (OSError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise FileError(f"Cannot use {path}: {reason}. Check the path.") from error
    return resolved


def save_result(result: object, output: Path, **options: Any) -> None:
    ff.write(result, output, **options)
    print_stderr(f"Wrote {output}")


def output_frame(frame: pd.DataFrame, output: Path | None) -> None:
    """Save a table or, without `output`, print it: aligned in a terminal, as CSV in a pipe."""
    if output is not None:
        save_result(frame, output)
    elif sys.stdout.isatty():
        table = frame.to_string(index=False) if len(frame) else "  ".join(map(str, frame.columns))
        print_text(f"{table}\n")
    else:
        print_text(escape_formulas(frame).to_csv(index=False, lineterminator="\n"))


def print_lines(lines: Iterable[str]) -> None:
    """Print each item as one line. If the output is redirected, no line starts a formula."""
    is_terminal = sys.stdout.isatty()
    for line in lines:
        single_line = line.replace("\n", "\\n")
        print_text(f"{single_line if is_terminal else escape_formula(single_line)}\n")


def print_text(text: str) -> None:
    """Print `text` with its control characters escaped, and add no line feed."""
    sys.stdout.write(escape_controls(text))
