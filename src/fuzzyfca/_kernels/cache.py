"""Disk cache for compiled kernels, keyed on the source of all kernels.

Numba's own cache is keyed on one source file, so it misses a change in a callee from another
file. It also raises on a truncated entry and on a full disk, and ignores a read-only directory.
"""

import hashlib
import inspect
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import numba
from numba.core import caching, config, serialize
from numba.core.runtime import rtsys

from fuzzyfca._utils import csr


def _hash_kernel_sources() -> bytes:
    digest = hashlib.sha256(numba.__version__.encode())
    # Compiled code also depends on the field order of `CsrSets`.
    for path in [*sorted(Path(__file__).parent.rglob("*.py")), Path(csr.__file__)]:
        digest.update(path.read_bytes())
    return digest.digest()


_SOURCE_DIGEST = _hash_kernel_sources()
_BOUNDSCHECK = config.BOUNDSCHECK  # type: ignore[attr-defined]
_CACHE_DIR = config.CACHE_DIR  # type: ignore[attr-defined]


def _compute_checksum(key: tuple, payload: bytes) -> bytes:
    return hashlib.sha256(_SOURCE_DIGEST + repr(key).encode() + payload).digest()


class _EntryFiles:
    """One self-validating file per signature, so there is no index to go out of sync."""

    def __init__(self, directory: str, function: Callable[..., Any]) -> None:
        self._directory = Path(directory)
        # Another user may have filled the preferred directory, as in a container image.
        locator = caching.UserProvidedCacheLocator if _CACHE_DIR else caching.InTreeCacheLocator
        preferred = locator(function, inspect.getfile(function)).get_cache_path()
        self._read_directories = dict.fromkeys([self._directory, Path(preferred)])
        self._prefix = f"{function.__module__}.{function.__name__}"

    def _get_file_name(self, key: tuple) -> str:
        variant = hashlib.sha256(repr((key, _BOUNDSCHECK)).encode()).hexdigest()[:16]
        return f"{self._prefix}.{variant}.nbc"

    def load(self, key: tuple) -> tuple | None:
        """Return the entry for `key`, or None if it is missing, stale or corrupt."""
        for directory in self._read_directories:
            with suppress(OSError):
                content = (directory / self._get_file_name(key)).read_bytes()
                checksum, payload = content[: len(_SOURCE_DIGEST)], content[len(_SOURCE_DIGEST) :]
                if checksum == _compute_checksum(key, payload):
                    return pickle.loads(payload)
        return None

    def save(self, key: tuple, entry: tuple) -> None:
        payload = serialize.dumps(entry)
        temporary_path = self._directory / f"{uuid.uuid4().hex}.tmp"
        try:
            temporary_path.write_bytes(_compute_checksum(key, payload) + payload)
            temporary_path.replace(self._directory / self._get_file_name(key))
        finally:
            temporary_path.unlink(missing_ok=True)


class _ReadOnlyLocator(caching.UserWideCacheLocator):
    """The last locator, which keeps the cache readable if no directory is writable."""

    def ensure_cache_path(self) -> None:
        pass


class _KernelCacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = [*caching.CacheImpl._locator_classes, _ReadOnlyLocator]  # noqa: RUF012


class KernelCache(caching.FunctionCache):
    """Function cache in which an unreadable entry is a miss and a failed write is ignored."""

    _impl_class = _KernelCacheImpl
    write_error: ClassVar[OSError | None] = None
    """The error of the latest failed write in this process."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _EntryFiles(self.cache_path, function)

    def load_overload(self, sig: object, target_context: Any) -> Any:
        # The base class imports Numba's whole compiler and SciPy, which machine code does not need.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: object, data: object) -> None:
        try:
            super().save_overload(sig, data)
        except OSError as error:  # full or read-only directory: the next process recompiles
            KernelCache.write_error = error
