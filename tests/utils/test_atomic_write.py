"""Outputs respect the type and the permissions of their destination."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

import fuzzyfca as ff
from fuzzyfca._utils.atomic_write import write_atomically

CONTEXT = ff.Context([[0.5]], ["plum"], ["sweet"])


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(name="umask", params=[0o002, 0o027])
def set_umask(request):
    previous = os.umask(request.param)
    yield request.param
    os.umask(previous)


def test_new_outputs_and_their_temporary_directory_follow_the_umask(tmp_path, umask):
    with write_atomically(tmp_path / "dataset") as temporary_path:
        assert get_mode(temporary_path.parent) == 0o777 & ~umask
        temporary_path.mkdir()
    ff.write(CONTEXT, tmp_path / "out.csv")
    assert get_mode(tmp_path / "dataset") == 0o777 & ~umask
    assert get_mode(tmp_path / "out.csv") == 0o666 & ~umask


def test_private_file_stays_private_while_it_is_replaced(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(0o600)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert get_mode(temporary_path.parent) == 0o700
    assert (get_mode(path), path.read_text()) == (0o600, "new")


def test_read_only_file_is_rejected(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(ff.FileError, match=r"out\.csv is read-only"):
        ff.write(CONTEXT, path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_fifo_receives_the_content_and_is_not_replaced(tmp_path, suffix):
    fifo, regular_file = tmp_path / f"fifo{suffix}", tmp_path / f"file{suffix}"
    os.mkfifo(fifo)
    with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        ff.write(CONTEXT, fifo)
        received = reader.read()
    ff.write(CONTEXT, regular_file)
    assert fifo.is_fifo()
    assert received == regular_file.read_bytes()


def test_terminal_device_receives_escaped_text(tmp_path):
    controller, terminal = os.openpty()
    try:
        (tmp_path / "out.csv").symlink_to(os.ttyname(terminal))
        ff.write(ff.Context([[0.5]], ["plum"], ["\x1b[2J"]), tmp_path / "out.csv")
        assert rb"\u001b[2J" in os.read(controller, 1024)
        assert (tmp_path / "out.csv").is_char_device()
    finally:
        os.close(controller)
        os.close(terminal)


def test_thread_that_cannot_handle_signals_can_write(tmp_path):
    with ThreadPoolExecutor(1) as executor:
        executor.submit(ff.write, CONTEXT, tmp_path / "out.csv").result()
    assert ff.read(tmp_path / "out.csv") == CONTEXT
