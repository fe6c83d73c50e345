"""The decorators that compile kernels with numba, and the cache that keeps their code on disk.

A `kernel` is called from Python, and a `helper` only from kernels. The cache is numba's own with
two changes: an edit to any file in this folder makes all of it stale, and a full, read-only or
damaged disk never stops a fit.
"""

import contextlib
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import config
from numba.core import caching

from gensim_ot.core.messages import warn

Function = TypeVar("Function", bound=Callable[..., Any])

_SETTINGS: dict[str, Any] = {
    # Reordered sums and fused multiply-adds let loops vectorise. NaN and infinity keep their sense.
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",  # a division by zero raises nothing, and so needs no test
    "no_cfunc_wrapper": True,  # nothing calls a kernel from C
    # Kernels allocate nothing, which spares them numba's reference counts and much compilation.
    "_nrt": False,
}

# A locator finds a folder for the cache. numba tries these in turn.
_LOCATORS = caching.CompileResultCacheImpl._locator_classes
# numba has renamed this class, so it is found by the end of its name.
_InTreeLocator: Any = next(
    locator for locator in _LOCATORS if locator.__name__.endswith("InTreeCacheLocator")
)


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the code for later processes."""
    compiled = numba.njit(nogil=True, **_SETTINGS)(function)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        compiled._cache = _cache_for(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    settings: dict[str, Any] = _SETTINGS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**settings)(function))


@cache
def _digest() -> str:
    """Hash all that compiled code depends on: this folder's sources, and any bounds checks.

    numba looks at a kernel's own file alone, and would miss an edit to a helper in another.
    """
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    checks_bounds = getattr(config, "BOUNDSCHECK", None)
    digest.update(repr(checks_bounds).encode())
    return digest.hexdigest()[:16]


@cache
def _warn_once() -> None:
    warn(
        "gensim-ot cannot keep its compiled kernels, so each process spends seconds compiling "
        "them. Set NUMBA_CACHE_DIR to a writable folder with some free space."
    )


class _ReadOnlyLocator(_InTreeLocator):  # type: ignore[misc]
    """Finds what was compiled before an install became read-only. It is the last resort."""

    def ensure_cache_path(self) -> None:
        """Skip numba's test that the folder can be written to."""


class _CacheFiles(caching.CompileResultCacheImpl):
    """Says where a kernel's cached code lies, and what its files are called."""

    _locator_classes = [*_LOCATORS, _ReadOnlyLocator]  # noqa: RUF012

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        # The digest is in the name, since an index can be written while older code stays behind.
        return super().get_filename_base(f"{fullname}.{_digest()}", abiflags)


class _TolerantCache(caching.FunctionCache):
    """One kernel's cache. If it fails, that costs a compilation, and never the fit."""

    _impl_class: Any = _CacheFiles

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba would first import its whole compiler, which code that allocates nothing never
            # calls. That is a fifth of a second in every process.
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            self._delete_index()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            self._delete_index()  # the index may name code that was never written
            _warn_once()

    def _delete_index(self) -> None:
        with contextlib.suppress(OSError):
            Path(self.cache_path, f"{self._impl.filename_base}.nbi").unlink()


def _cache_for(function: Callable[..., Any]) -> Any:
    """Return the cache for one kernel."""
    try:
        return _TolerantCache(function)
    except RuntimeError:  # there is no source file, as in a frozen program
        return caching.NullCache()
