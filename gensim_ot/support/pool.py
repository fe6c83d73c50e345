"""Threads whose tasks may have tasks of their own. A thread that waits for one helps with those.

It takes up no other work meanwhile: it may hold a lock that such work needs, as any
`cached_property` does before Python 3.12.
"""

import contextlib
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

Call = Callable[[], Any]

_thread = threading.local()


def in_threads(calls: Iterable[Call], count: int, ahead: int) -> Iterator[Any]:
    """Yield the calls' results in order, with at most `ahead` waiting.

    The caller is one of the `count` threads. Within a task, they are those of the outermost call.
    """
    if outer := getattr(_thread, "caller", None):
        yield from _Caller(outer.pool, outer).results(calls, ahead)
    else:
        with contextlib.closing(pool := _Pool(count - 1)):
            yield from _Caller(pool).results(calls, ahead)


@dataclass(eq=False)
class _Caller:
    pool: "_Pool"
    outer: "_Caller | None" = None  # whose task made this call
    pending: deque[Future[Any]] = field(default_factory=deque)

    def results(self, calls: Iterable[Call], ahead: int) -> Iterator[Any]:
        offers = map(partial(self.pool.offer, self), calls)
        while True:
            self.pending.extend(islice(offers, ahead + 1 - len(self.pending)))
            if not self.pending:
                return
            self.pool.work_for(self)
            yield self.pending.popleft().result()

    def is_within(self, other: "_Caller") -> bool:
        return self is other or (self.outer is not None and self.outer.is_within(other))


class _Pool:
    def __init__(self, helpers: int) -> None:
        self._most_helpers, self._helpers = helpers, list[threading.Thread]()
        self._waiting: dict[Future[Any], tuple[_Caller, Call]] = {}  # oldest first
        self._news, self._is_closed = threading.Condition(), False

    def offer(self, caller: _Caller, call: Call) -> Future[Any]:
        with self._news:
            self._waiting[future := Future[Any]()] = caller, partial(copy_context().run, call)
            self._news.notify_all()
            if len(self._helpers) < self._most_helpers and not self._is_closed:
                # Python refuses new threads as it shuts down, and the caller then does the work.
                with contextlib.suppress(RuntimeError):
                    (helper := threading.Thread(target=self._help, daemon=True)).start()
                    self._helpers.append(helper)
        return future

    def work_for(self, caller: _Caller | None) -> None:
        """Do a caller's tasks until the first of them is done; or anyone's until the end."""
        while True:
            with self._news:
                if caller and caller.pending[0].done():
                    return
                if self._is_closed:
                    raise CancelledError
                if not (future := next(self._choices(caller), None)):
                    self._news.wait()
                    continue
                task = self._waiting.pop(future)
            self._do(future, *task, may_raise=caller is not None)
            del future, task  # a result may be large

    def close(self) -> None:
        """End the helpers. After an error or an interrupt, a long task stops at its next wait."""
        if sys.is_finalizing():  # they are frozen, and would never answer
            return
        with self._news:
            self._is_closed = True
            self._news.notify_all()
        for helper in self._helpers:
            helper.join()

    def _help(self) -> None:
        with contextlib.suppress(CancelledError):
            self.work_for(None)

    def _choices(self, caller: _Caller | None) -> Iterator[Future[Any]]:
        if caller is None:
            return iter(self._waiting)
        # The newest tend to be short, so a thread that waits is soon back.
        inner = (f for f, (own, _) in reversed(self._waiting.items()) if own.is_within(caller))
        return chain(filter(self._waiting.__contains__, caller.pending), inner)

    def _do(self, future: Future[Any], caller: _Caller, call: Call, may_raise: bool) -> None:
        before, _thread.caller = getattr(_thread, "caller", None), caller
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)
            if may_raise and not isinstance(error, Exception):  # an interrupt waits for no turn
                raise
        finally:
            _thread.caller = before
            with self._news:
                self._news.notify_all()
