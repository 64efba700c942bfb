"""Inputs that are not plain files: standard input, pipes, and .gz and .zip archives.

Each is copied to a temporary file, since the readers map a file or read it twice.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO
lazy import gzip
lazy import zipfile
lazy from tempfile import TemporaryDirectory

from fuzzyfca._utils.formatting import format_names
from fuzzyfca.errors import InputError, LimitError
from fuzzyfca.io import limits
from fuzzyfca.io.formats.registry import get_input_format
from fuzzyfca.io.paths import (
    STANDARD_INPUT,
    PathLike,
    validate_not_empty,
    wrap_parser_errors,
    wrap_read_errors,
)
lazy from fuzzyfca.io.formats.excel_size import ZIP_ERRORS

_ARCHIVE_SUFFIXES = (".gz", ".zip")
_BLOCK_BYTES = 1 << 20


@contextmanager
def open_source(path: PathLike) -> Iterator[Path]:
    """As `wrap_read_errors`, but yield a regular file with the unpacked content of `path`."""
    with wrap_read_errors(path) as file:
        is_archive = file.suffix.lower() in _ARCHIVE_SUFFIXES
        if file != STANDARD_INPUT and (file.is_dir() or (file.is_file() and not is_archive)):
            yield file
            return
        with TemporaryDirectory(prefix="fuzzyfca-", ignore_cleanup_errors=True) as directory:
            copy_source = _unpack_archive if is_archive else _copy_pipe
            yield copy_source(file, Path(directory))


def _copy_pipe(file: Path, directory: Path) -> Path:
    target = directory / f"input{file.suffix or '.csv'}"
    if file != STANDARD_INPUT:
        with file.open("rb") as stream:
            return _copy_stream(stream, target, limits.MAX_FILE_BYTES, "Split it.")
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("Nothing is piped in. Pipe a table in, or pass the path of a file.")
    return _copy_stream(sys.stdin.buffer, target, limits.MAX_FILE_BYTES, "Split it.")


def _unpack_archive(file: Path, directory: Path) -> Path:
    validate_not_empty(n_packed_bytes := file.stat().st_size)
    ratio_limit = max(limits.MIN_UNPACKED_BYTES, limits.MAX_COMPRESSION_RATIO * n_packed_bytes)
    max_bytes = min(limits.MAX_FILE_BYTES, ratio_limit)
    remedy = "Unpack it first, and pass the file in it."
    problem = f"This {file.suffix.lower()} file cannot be unpacked"
    with file.open("rb") as source, wrap_parser_errors(problem, remedy, *ZIP_ERRORS):
        if file.suffix.lower() == ".gz":
            name = file.stem if Path(file.stem).suffix else f"{file.stem}.csv"
            with gzip.GzipFile(fileobj=source) as stream:
                return _copy_stream(stream, directory / name, max_bytes, remedy)
        with zipfile.ZipFile(source) as archive:
            member = _select_member(archive)
            # For the other methods, zipfile does not bound the memory of one read.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{problem}: its compression method is not Deflate. {remedy}")
            # The member's name is untrusted, so only its suffix, which is a known one, is used.
            target = directory / f"{file.stem}{PurePosixPath(member.filename).suffix}"
            with archive.open(member) as member_stream:
                return _copy_stream(member_stream, target, max_bytes, remedy)


def _select_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """Return the only table. Hidden files, such as those of macOS, and a README do not count."""
    tables = [
        member
        for member in archive.infolist()
        if not (name := PurePosixPath(member.filename.lower())).name.startswith(".")
        and not member.is_dir()
        and name.stem not in ("readme", "license", "licence")
        and get_input_format(name.suffix).is_readable
    ]
    # Beside another table, a Markdown file is its documentation.
    tables = [each for each in tables if not each.filename.lower().endswith(".md")] or tables
    if len(tables) != 1:
        names = format_names([member.filename for member in tables])
        content = f"several tables ({names})" if tables else "no table"
        raise InputError(f"The archive holds {content}. Unpack it, and pass one file.")
    return tables[0]


def _copy_stream(
    stream: IO[bytes] | gzip.GzipFile, target: Path, max_bytes: int, remedy: str
) -> Path:
    with target.open("wb") as file:
        while block := stream.read(_BLOCK_BYTES):
            if file.tell() + len(block) > max_bytes:
                raise LimitError(f"Its content exceeds the limit of {max_bytes:,} bytes. {remedy}")
            file.write(block)
    return target
