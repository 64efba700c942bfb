import contextlib
import ctypes
import signal
import time

import pytest

import fuzzyfca as ff

pytestmark = pytest.mark.usefixtures("interruptible")


def interrupt_inside_callback():
    """As when LLVM calls back into Python: ctypes drops the exception."""
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()


def test_dropped_interrupt_still_stops_the_command(run, monkeypatch):
    def read_context(*_, **__):
        interrupt_inside_callback()
        for _ in range(1000):
            time.sleep(0.01)

    monkeypatch.setattr(ff, "read", read_context)
    assert run("count", "table.csv") == (130, "", "")


def test_error_caused_by_interrupt_exits_as_interrupt(run, monkeypatch):
    def read_context(*_, **__):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise RuntimeError("no compiled object yet") from None

    monkeypatch.setattr(ff, "read", read_context)
    assert run("count", "table.csv") == (130, "", "")


def test_second_sigterm_does_not_abort_the_cleanup(run, monkeypatch):
    events = []

    def read_context(*_, **__):
        assert signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL  # or pytest would terminate
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            events.append("cleaned up")

    monkeypatch.setattr(ff, "read", read_context)
    assert run("count", "table.csv") == (143, "", "")
    assert events == ["cleaned up"]
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_silently_discarded_interrupt_still_stops_command(run, interruptible, monkeypatch):
    def read_context(*arguments, **options):
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        for _ in range(500):
            time.sleep(0.01)
        return ff.Context([[1]])

    monkeypatch.setattr(ff, "read", read_context)
    assert run("count", "table.csv")[0] == 130
