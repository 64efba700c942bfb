import signal

import pytest
from hypothesis import settings

from fuzzyfca.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(name="run")
def make_command_runner(capsys):
    """Run the command line in this process: `status, out, err = run("count", path)`."""

    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return status, captured.out, captured.err

    return run_command


@pytest.fixture(name="interruptible")
def enable_interrupts():
    """Ctrl-C works, though a shell's background jobs ignore it, and must still work afterwards."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
