"""Follows the order in which threads and a pool's tasks end, and in which their results come."""

from __future__ import annotations

import os
import sys
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from twinrun.inputs.sources import Source, caller_of_hook, source_at
from twinrun.inputs.tape import tape
from twinrun.interpreter.imports import after_import
from twinrun.interpreter.wrapping import Function, replace_builtin, wrap_method
from twinrun.probe.variation import is_tried_at

_POOLS = ("multiprocessing.pool", "concurrent.futures")
_SECONDS_TO_WAIT_FOR_A_TURN = 3


class _Turns:
    """The tasks that one line starts. If pinned, they run one at a time, in the order given."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._numbers = count()
        self._is_steady = is_tried_at("steady", source.place)
        self._order = deque(tape.take_all(source, 0))
        self._changed = threading.Condition()

    def watch(self, task: Function) -> Function:
        number = next(self._numbers)
        with self._changed:
            if self._is_steady:
                self._order.append(number)

        def run_in_turn(*arguments: object, **keywords: object) -> object:
            self._wait_for_turn(number)
            try:
                return task(*arguments, **keywords)
            finally:
                self._end(number)

        return run_in_turn

    def _wait_for_turn(self, number: int) -> None:
        with self._changed:
            while number in self._order and self._order[0] != number:
                # Tasks that need each other, as a producer and its consumer do, must run together.
                if not self._changed.wait(_SECONDS_TO_WAIT_FOR_A_TURN):
                    self._order.clear()
                    self._changed.notify_all()

    def _end(self, number: int) -> None:
        with self._changed:
            tape.write(self._source, number, 0)
            if number in self._order:
                self._order.remove(number)
                self._changed.notify_all()


_turns: dict[Source, _Turns] = {}
_calls: Counter[Source] = Counter()


def _turns_at(source: Source) -> _Turns:
    if source not in _turns:
        _turns[source] = _Turns(source)
    return _turns[source]


def _order_of_results(source: Source) -> tuple[int, Iterator[int]]:
    """A number for this call of the line, and the order in which it is to hand over results."""
    _calls[source] += 1
    pinned = tape.take_all(source, _calls[source])
    return _calls[source], count() if is_tried_at("steady", source.place) else iter(pinned)


def _watch_thread(original: Function) -> Function:
    def start(thread: threading.Thread) -> None:
        source = source_at(caller_of_hook(), "task_order", "Thread")
        if source and not source.place.caller:  # A library's threads mostly wait in the background.
            run = _turns_at(source).watch(thread.run)

            def run_once() -> None:
                del thread.run  # Or the thread and this function would keep each other alive.
                run()

            thread.run = run_once  # type: ignore[method-assign]
        original(thread)

    return start


def _watch_submit(original: Function) -> Function:
    def submit(pool: object, task: Function, /, *arguments: object, **keywords: object) -> object:
        source = source_at(caller_of_hook(_POOLS), "task_order", "submit")
        # A pool of interpreters inherits this method, and has to pickle its tasks.
        if source and type(pool).__module__ != "concurrent.futures.interpreter":
            task = _turns_at(source).watch(task)
        return original(pool, task, *arguments, **keywords)

    return submit


def _watch_apply(original: Function) -> Function:
    def apply_async(pool: object, func: Function, *arguments: object, **keywords: object) -> object:
        if source := source_at(caller_of_hook(_POOLS), "task_order", "apply_async"):
            func = _turns_at(source).watch(func)
        return original(pool, func, *arguments, **keywords)

    return apply_async


def _hand_over_in_order(results: Any, source: Source) -> None:  # noqa: ANN401
    """Takes the iterator of `imap_unordered`, whose `_set` gets each result with its number."""
    call, order = _order_of_results(source)
    hand_over = results._set
    waiting: dict[int, object] = {}
    due = next(order, None)

    def receive(number: int, result: object) -> None:
        nonlocal due
        waiting[number] = result
        while waiting and (due is None or due in waiting):
            ready = next(iter(waiting)) if due is None else due
            tape.write(source, ready, call)
            hand_over(ready, waiting.pop(ready))
            due = next(order, None)

    results._set = receive


def _watch_tasks(original: Function) -> Function:
    """Every kind of `map` passes its items through this function."""

    def tasks(pool: Any, job: int, function: Function, items: object) -> object:  # noqa: ANN401
        pools = sys.modules["multiprocessing.pool"]
        made = original(pool, job, function, items)
        source = source_at(caller_of_hook(_POOLS), "task_order", "map")
        if source and isinstance(pool._cache.get(job), pools.IMapUnorderedIterator):
            _hand_over_in_order(pool._cache[job], source._replace(kind="result_order"))
        elif source and isinstance(pool, pools.ThreadPool):
            turns = _turns_at(source)
            return ((*task[:2], turns.watch(task[2]), *task[3:]) for task in made)
        return made

    return tasks


def _follow_pools() -> None:
    pools = sys.modules["multiprocessing.pool"]
    wrap_method(pools.Pool, "_guarded_task_generation", _watch_tasks)
    wrap_method(pools.ThreadPool, "apply_async", _watch_apply)


def _follow_as_completed() -> None:
    module = sys.modules["concurrent.futures"]
    original, wait = module.as_completed, module.wait

    def in_order(source: Source, futures: list[Any], timeout: float | None) -> Iterator[object]:
        call, order = _order_of_results(source)
        left = dict(enumerate(futures))
        for number in order:
            if number not in left or wait([left[number]], timeout).not_done:
                break
            tape.write(source, number, call)
            yield left.pop(number)
        numbers = {future: number for number, future in left.items()}
        futures.clear()  # As in the original, a result is freed once the program has dropped it.
        left.clear()
        for future in original(list(numbers), timeout):
            tape.write(source, numbers.pop(future), call)
            yield future

    def as_completed(fs: Iterable[Any], timeout: float | None = None) -> object:
        if source := source_at(caller_of_hook(), "result_order", "as_completed"):
            return in_order(source, list(dict.fromkeys(fs)), timeout)
        return original(fs, timeout)

    replace_builtin(module, "as_completed", as_completed)


def _follow_executors() -> None:
    executor = sys.modules["concurrent.futures.thread"].ThreadPoolExecutor
    wrap_method(executor, "submit", _watch_submit)


def follow_pools() -> None:
    # Another thread may hold one of their locks while this one forks.
    os.register_at_fork(after_in_child=_turns.clear)
    wrap_method(threading.Thread, "start", _watch_thread)
    after_import("multiprocessing.pool", _follow_pools)
    after_import("concurrent.futures", _follow_as_completed)
    after_import("concurrent.futures.thread", _follow_executors)
