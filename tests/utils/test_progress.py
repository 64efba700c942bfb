import io
import sys

import pytest

from fuzzyfca._utils import progress
from fuzzyfca._utils.progress import Progress

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


@pytest.fixture
def attach_stderr(monkeypatch):
    """Return a function that replaces standard error, and sets the delay before the bar appears."""

    def replace_stderr(*, is_terminal=True, delay=-1):
        stream = io.StringIO()
        stream.isatty = lambda: is_terminal
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", delay)
        monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("COLUMNS", "100")
        for name in "TTY_COMPATIBLE", "TTY_INTERACTIVE", "FORCE_COLOR":
            monkeypatch.delenv(name, raising=False)
        return stream

    return replace_stderr


def test_terminal_shows_the_description_and_the_count(attach_stderr, capsys):
    stderr = attach_stderr()
    with Progress("Reading [bold]", total=5000) as bar:
        bar.set_completed(1234)
        print("result")
    assert "Reading [bold]" in stderr.getvalue()
    assert "1,234" in stderr.getvalue()
    assert capsys.readouterr().out == "result\n"


@pytest.mark.parametrize(
    ("is_terminal", "delay", "enabled"),
    [(False, -1, True), (True, float("inf"), True), (True, -1, False)],
    ids=["redirected", "before the delay", "disabled"],
)
def test_bar_is_hidden_if_redirected_delayed_or_disabled(
    attach_stderr, is_terminal, delay, enabled
):
    stderr = attach_stderr(is_terminal=is_terminal, delay=delay)
    with Progress("Reading", enabled=enabled) as bar:
        bar.set_completed(1)
    assert not bar.is_visible
    assert stderr.getvalue() == ""


@pytest.mark.parametrize("has_widgets", [True, False])
def test_notebook_shows_the_bar_only_with_ipywidgets(has_widgets, attach_stderr, monkeypatch):
    attach_stderr(is_terminal=False)
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    monkeypatch.setattr(progress, "find_spec", lambda name: object() if has_widgets else None)
    assert Progress("Reading").is_visible == has_widgets


def test_underestimated_total_does_not_finish_the_bar(attach_stderr):
    attach_stderr()
    with Progress("Reading", total=10) as bar:
        bar.set_completed(20)
        assert not bar._bar.finished


def test_interrupt_restores_the_cursor(attach_stderr):
    stderr = attach_stderr()
    with pytest.raises(KeyboardInterrupt), Progress("Reading") as bar:
        bar.set_completed(1)
        raise KeyboardInterrupt
    assert 0 <= stderr.getvalue().rfind(HIDE_CURSOR) < stderr.getvalue().rfind(SHOW_CURSOR)
