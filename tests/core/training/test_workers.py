"""Tasks within tasks share one set of threads, which ends with the outermost call."""

import itertools
import threading

import pytest

from gensim_ot.core.workers import Workers


@pytest.mark.parametrize("count", [1, 2, 5])
def test_nested_results_are_in_order_and_use_no_more_threads(count):
    workers, used, before = Workers(count), set(), threading.active_count()

    def spelled(prefix):
        used.add(threading.get_ident())
        if len(prefix) == 4:
            return [prefix]
        return workers.total(spelled, (prefix + letter for letter in "abcde"))

    assert spelled("") == list(map("".join, itertools.product("abcde", repeat=4)))
    assert len(used) <= count
    assert threading.active_count() == before


def test_a_thread_that_waits_for_a_branch_takes_up_its_tasks():
    workers, began, meeting = Workers(2), threading.Event(), threading.Barrier(2, timeout=60)

    def needs_two_threads():
        began.set()
        return sorted(workers.map(lambda _: meeting.wait(), range(2)))

    found = workers.together(lambda: workers.together(lambda: began.wait(60), needs_two_threads))
    assert found == [[True, [0, 1]]]


def test_a_thread_that_waits_with_a_lock_takes_up_no_task_that_needs_it():
    workers, lock, got_it = Workers(3), threading.Lock(), []
    helped, offered, refused = (threading.Event() for _ in range(3))

    def holder():
        with lock:
            workers.together(lambda: offered.wait(60), lambda: (helped.set(), refused.wait(0.2)))

    def locking():
        got_it.append(taken := lock.acquire(timeout=5))
        lock.release() if taken else refused.set()

    def other():
        helped.wait(60)
        workers.together(lambda: (offered.set(), refused.wait(0.1)), locking)

    workers.together(holder, other)
    assert got_it == [True]


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_in_the_caller_ends_the_other_branches(error):
    workers, began, before = Workers(2), threading.Event(), threading.active_count()

    def branches():
        yield lambda: workers.each(lambda _: began.set(), itertools.count())
        began.wait(60)
        raise error

    with pytest.raises(error):
        workers.each(lambda branch: branch(), branches())
    assert threading.active_count() == before


def test_the_first_error_in_order_is_the_one_that_is_raised():
    later_has_failed = threading.Event()

    def first():
        later_has_failed.wait(60)
        raise ValueError("first")

    def later():
        later_has_failed.set()
        raise ValueError("later")

    with pytest.raises(ValueError, match="first"):
        Workers(2).together(first, later)


def test_work_goes_on_where_no_thread_can_start(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert list(Workers(2).map(abs, range(-9, 0))) == list(range(9, 0, -1))
