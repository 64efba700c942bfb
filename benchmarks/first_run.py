"""Commands with an empty kernel cache, beside the import of Numba and pandas, in CPU seconds."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import build_parser, print_header, print_row

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
COMMANDS = {
    "count, 12 rows": ["count", EXAMPLES / "animals.csv"],
    "count with scaling, 150 rows": ["count", EXAMPLES / "iris.csv", "--scale", "auto"],
    "explorer page, 12 rows": ["concepts", EXAMPLES / "animals.csv", "-o", "animals.html"],
    "compile": ["compile"],
}


def measure_first_run(*arguments):
    """Return the CPU seconds of Python with these arguments and an empty cache."""
    with tempfile.TemporaryDirectory() as directory:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(
            [sys.executable, *arguments],
            cwd=directory,
            # Idle BLAS threads spin, which would double the CPU time of the import.
            env=os.environ | {"NUMBA_CACHE_DIR": directory, "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            check=True,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    options = build_parser(__doc__)
    options.add_argument("only", nargs="*", help="run only the commands whose names hold these")
    only = options.parse_args().only
    print_header("First run", "command", "seconds", "import s", "ratio")
    for name, arguments in COMMANDS.items():
        if not only or any(part in name for part in only):
            baseline = min(measure_first_run("-c", "import numba, pandas") for _ in range(2))
            seconds = measure_first_run("-m", "fuzzyfca", *arguments)
            print_row(name, seconds, baseline, seconds / baseline)


if __name__ == "__main__":
    main()
