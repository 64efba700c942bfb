"""The kernel cache, on a copy of its source with two toy kernels that compile quickly."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fuzzyfca import _kernels

CALLEE = "from .jit import jit_inline\n@jit_inline\ndef get_offset(): return {offset}\n"
CALLER = """
from .callee import get_offset
from .jit import jit_no_alloc
@jit_no_alloc
def add_offset(value): return value + get_offset()
"""
PROGRAM = """
import resource
{before_import}
from toy_kernels.caller import add_offset
{before_call}
print(add_offset(10), "cached" if add_offset.stats.cache_hits else "compiled")
"""


@pytest.fixture(name="package")
def create_package(tmp_path):
    directory = tmp_path / "toy_kernels"
    directory.mkdir()
    for name in "__init__.py", "cache.py", "jit.py", "pipeline.py":
        source = Path(_kernels.__file__).with_name(name).read_text()
        (directory / name).write_text(source.replace("fuzzyfca._kernels", "toy_kernels"))
    (directory / "callee.py").write_text(CALLEE.format(offset=1))
    (directory / "caller.py").write_text(CALLER)
    return directory


def run_kernel(package, before_import="", before_call=""):
    environment = os.environ | {"XDG_CACHE_HOME": str(package / "home"), "HOME": str(package)}
    environment.pop("NUMBA_CACHE_DIR", None)
    program = PROGRAM.format(before_import=before_import, before_call=before_call)
    process = subprocess.run(
        [sys.executable, "-Bc", program],
        cwd=package.parent,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


def test_cache_recompiles_after_callee_in_other_file_changes(package):
    assert run_kernel(package) == "11 compiled"
    (package / "callee.py").write_text(CALLEE.format(offset=2))
    assert run_kernel(package) == "12 compiled"


def test_cached_kernel_loads_without_the_compiler(package):
    report = (
        "import atexit, sys; atexit.register(lambda: print('numba.np.arraymath' in sys.modules))"
    )
    assert run_kernel(package, report).split() == ["11", "compiled", "True"]
    assert run_kernel(package, report).split() == ["11", "cached", "False"]


def test_compilation_restores_the_typing_of_numba(package):
    check = (
        "add_offset(10); from numba import types; print(types.Function.get_call_type.__module__)"
    )
    assert run_kernel(package, before_call=check).startswith("numba.core.types.functions")


def test_cache_rewrites_truncated_entry(package):
    run_kernel(package)
    (entry,) = (package / "__pycache__").iterdir()
    os.truncate(entry, entry.stat().st_size // 2)
    assert run_kernel(package) == "11 compiled"
    assert run_kernel(package) == "11 cached"


def test_cache_leaves_no_partial_entry_on_full_disk(package):
    limit_file_size = "resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))"
    assert run_kernel(package, before_import=limit_file_size) == "11 compiled"
    assert not list((package / "__pycache__").iterdir())


def test_kernel_runs_without_writable_cache_directory(package):
    # Root ignores mode bits, so regular files block the directories of Linux and macOS instead.
    for name in "__pycache__", "home", "Library":
        (package / name).touch()
    assert run_kernel(package) == "11 compiled"
    assert not list(package.rglob("*.nbc"))


def test_kernel_runs_after_cache_directory_becomes_unwritable(package):
    block_directory = f"""
import os
os.rmdir(path := {str(package / "__pycache__")!r})
open(path, "x").close()
"""
    assert run_kernel(package, before_call=block_directory) == "11 compiled"


@pytest.mark.parametrize("read_only_pattern", ["*__pycache__", "*"])
def test_cache_reads_entry_from_read_only_directory(package, read_only_pattern):
    run_kernel(package)
    # Root ignores mode bits, so Numba's test for a writable directory is made to fail.
    deny_writes = f"""
import fnmatch, tempfile
def create_file(dir, create=tempfile.TemporaryFile):
    if fnmatch.fnmatch(dir, {read_only_pattern!r}):
        raise PermissionError(dir)
    return create(dir=dir)
tempfile.TemporaryFile = create_file
"""
    assert run_kernel(package, before_import=deny_writes) == "11 cached"
