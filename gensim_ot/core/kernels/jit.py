"""The compiler's settings, and numba's cache made safe against upgrades and bad disks."""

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

# Reordered sums and fused multiply-adds let loops vectorise; NaN and infinity keep their meaning.
# Kernels allocate nothing, which spares them numba's reference counts and much compilation.
_SETTINGS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_LOCATORS = caching.CompileResultCacheImpl._locator_classes
# numba has renamed this class, so it is found by the end of its name.
_InTreeLocator: Any = next(c for c in _LOCATORS if c.__name__.endswith("InTreeCacheLocator"))


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the code for later processes."""
    compiled = numba.njit(nogil=True, **_SETTINGS)(function)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        compiled._cache = kernel_cache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    settings: dict[str, Any] = _SETTINGS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**settings)(function))


@cache
def _digest() -> str:
    """Sum up all that compiled code depends on. numba looks at a kernel's own file alone."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    checks = repr(getattr(config, "BOUNDSCHECK", None)).encode()
    return hashlib.sha256(b"".join((*sources, checks))).hexdigest()[:16]


@cache
def _warn_once() -> None:
    warn(
        "gensim-ot cannot keep its compiled kernels, so each process spends seconds compiling "
        "them. Set NUMBA_CACHE_DIR to a writable folder with some free space."
    )


class _ReadOnlyLocator(_InTreeLocator):  # type: ignore[misc]
    """The last resort: what was compiled before an install became read-only."""

    def ensure_cache_path(self) -> None:
        pass


class _Files(caching.CompileResultCacheImpl):
    _locator_classes = [*_LOCATORS, _ReadOnlyLocator]  # noqa: RUF012

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        # In the name, since an index can be written while an older file of code stays behind.
        return super().get_filename_base(f"{fullname}.{_digest()}", abiflags)


class _TolerantCache(caching.FunctionCache):
    """A cache that fails costs a compilation, and never the fit."""

    _impl_class: Any = _Files

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba would first import its whole compiler, which code that allocates nothing never
            # calls. That is a fifth of a second in every process.
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            self._forget()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            self._forget()  # the index may name code that was never written
            _warn_once()

    def _forget(self) -> None:
        with contextlib.suppress(OSError):
            Path(self.cache_path, f"{self._impl.filename_base}.nbi").unlink()


def kernel_cache(function: Any) -> Any:
    """Return the cache for one kernel."""
    try:
        return _TolerantCache(function)
    except RuntimeError:  # there is no source file, as in a frozen program
        return caching.NullCache()
