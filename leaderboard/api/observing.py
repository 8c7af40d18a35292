"""`connect(observe=fn)`: tells `fn` of each public call.

The public classes know nothing of this, so it costs nothing when it is off. An observed store or
handle is moved to a subclass, made here, that wraps every public method that its class has. Each
handle that such a method returns is moved in turn.
"""

import inspect
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from functools import cache, partial, wraps
from time import perf_counter
from typing import Any, Self, TypeVar, cast

from leaderboard.api.pending import Pending
from leaderboard.api.view import AsyncView
from leaderboard.backends.diagnostics import (
    Call,
    Observer,
    Tally,
    current_tally,
    logger,
    without_messages,
)

T = TypeVar("T")
Method = Callable[..., Any]
M = TypeVar("M", bound=Method)

# Types of results that have been met, which spares most calls the slower checks.
_no_handles: set[type] = set()
_no_iterators: set[type] = set()


def observed(handle: T) -> T:
    """Have a store or a handle, blocking or async, report its calls to its store's observer."""
    target: Any = handle
    if not hasattr(target, "_is_observed"):
        core = getattr(target, "_core", target)
        address = getattr(core, "_address", None)  # A store has none.
        if (observer := (address.session if address else core._session).observe) is not None:
            target._observer = observer
            target._observed_board = address.board.name if address else None
            classes: tuple[type, type] = type(target), type(core)
            target.__class__ = _subclass(*classes)
    return handle


def reported_as(name: str) -> Callable[[M], M]:
    """Report an async function as a call with this name. It takes a store or a handle first."""

    def decorate(function: M) -> M:
        reporting = _wrap_async(name, lambda: function)

        @wraps(function)
        async def call(handle: Any, /, *args: Any, **options: Any) -> Any:
            chosen = reporting if hasattr(handle, "_is_observed") else function
            return await chosen(handle, *args, **options)

        return cast(M, call)

    return decorate


def call_names(async_class: type) -> set[str]:
    """The names under which the calls of a class, and of its subclasses, are reported."""
    own = {name for name in _calls(async_class, async_class) if not name.startswith("_")}
    return own.union(*map(call_names, async_class.__subclasses__()))


def _tell(observer: Observer, call: Call) -> None:
    earlier_error = call.error or sys.exception()  # The call's, or one that its caller is handling.
    try:
        observer(call)
    except Exception as failure:
        if earlier_error is None:
            logger.exception("The observer failed after %s", call.name)
        else:  # The failure may quote that error or be chained to it, and that may quote a key.
            logger.error("The observer failed after %s\n%s", call.name, without_messages(failure))


def _calls(public_class: type, async_class: type) -> list[str]:
    """Public methods, with aliases such as `__getitem__`, and the properties that are awaited."""

    def is_call(name: str, member: object) -> bool:
        if isinstance(member, property):
            twins = (vars(each).get(name) for each in async_class.__mro__)
            return any(isinstance(twin, property) and _is_awaited(twin) for twin in twins)
        return inspect.isfunction(member) and not member.__name__.startswith("_")

    return [name for name, each in inspect.getmembers_static(public_class) if is_call(name, each)]


def _is_awaited(member: property) -> bool:
    return "Pending" in str(member.fget.__annotations__.get("return"))


@cache
def _subclass(public_class: type, async_class: type) -> type:
    if hasattr(public_class, "_is_observed"):  # Another thread has just moved the handle.
        return public_class
    members = {name: _wrap(public_class, name) for name in _calls(public_class, async_class)}
    if hasattr(public_class, "__len__"):  # The other operators always use a public method.
        members["__len__"] = lambda self: self.count()
    members |= {"_is_observed": True, "__doc__": public_class.__doc__}
    return type(public_class.__name__, (public_class,), members)


def _wrap(public_class: type, name: str) -> Any:
    member = getattr(public_class, name)
    if not isinstance(member, property):
        wrap = _wrap_async if inspect.iscoroutinefunction(member) else _wrap_plain
        # It is looked up at each call, so that a test's patch of the public class takes effect.
        method = partial(getattr, public_class, name)
        return wrap(member.__name__ if name.startswith("_") else name, method)
    getter: Any = member.fget
    if not _is_awaited(member):
        return property(_wrap_plain(name, lambda: getter))

    def value_of(self: Any) -> Any:
        return getter(self)()

    fetch = _wrap_async(name, lambda: value_of)
    return property(lambda self: Pending(partial(fetch, self)), doc=member.__doc__)


def _wrap_plain(name: str, method: Callable[[], Method]) -> Method:
    takes_board = _takes_board(method())

    @wraps(method())
    def call(self: Any, /, *args: Any, **options: Any) -> Any:
        if (outer := current_tally.get()) and outer.is_running:
            return _with_handles_observed(method()(self, *args, **options))
        board = self._observed_board or (_board_in(args, options) if takes_board else None)
        tally, began = Tally(), perf_counter()
        try:
            current_tally.set(tally)
            result = method()(self, *args, **options)
        except BaseException as error:
            _tell(self._observer, Call(name, board, perf_counter() - began, tally.retries, error))
            raise
        else:
            report = Call(name, board, perf_counter() - began, tally.retries, None)
            if type(result) not in _no_iterators and (walk := _walk_for(result)):
                return walk(result, self._observer, report)
            _tell(self._observer, report)
        finally:  # Only now, so that calls which the observer makes are not reported to it.
            tally.is_running = False
        return result if type(result) in _no_handles else _with_handles_observed(result)

    return call


def _wrap_async(name: str, method: Callable[[], Method]) -> Method:
    takes_board = _takes_board(method())

    @wraps(method())
    async def call(self: Any, /, *args: Any, **options: Any) -> Any:
        if (outer := current_tally.get()) and outer.is_running:
            return _with_handles_observed(await method()(self, *args, **options))
        board = self._observed_board or (_board_in(args, options) if takes_board else None)
        tally, began = Tally(), perf_counter()
        try:
            current_tally.set(tally)
            result = await method()(self, *args, **options)
        except BaseException as error:
            _tell(self._observer, Call(name, board, perf_counter() - began, tally.retries, error))
            raise
        else:
            _tell(self._observer, Call(name, board, perf_counter() - began, tally.retries, None))
        finally:
            tally.is_running = False
        return result if type(result) in _no_handles else _with_handles_observed(result)

    return call


def _takes_board(method: Method) -> bool:
    """A store's method about one board calls its first parameter `name`."""
    return list(inspect.signature(method).parameters)[1:2] == ["name"]


def _board_in(args: tuple[Any, ...], options: dict[str, Any]) -> str | None:
    name = args[0] if args else options.get("name")
    return name if isinstance(name, str) else None


def _with_handles_observed(result: T) -> T:
    items: Any = result if type(result) is list else [result]
    for each in items:
        if type(each) in _no_handles or type(each) is list:
            break
        if not isinstance(getattr(each, "_core", each), AsyncView):
            _no_handles.add(type(each))
            break
        observed(each)
    return result


def _walk_for(result: object) -> "type[_Walk] | None":
    if isinstance(result, Iterator):
        return _PlainWalk
    if isinstance(result, AsyncIterator):
        return _AsyncWalk
    _no_iterators.add(type(result))
    return None


class _Walk:
    """A call that gave an iterator. It is reported when that ends, fails or is dropped.

    Its time is that of the steps, without what the caller does between them.
    """

    def __init__(self, items: Any, observer: Observer, call: Call) -> None:
        self._items = items
        self._observer = observer
        self._call = call
        self._is_reported = False
        self._tally = Tally()

    def __enter__(self) -> None:
        self._tally.is_running, self._began = True, perf_counter()
        self._outer = current_tally.get()  # A step may be taken inside another call.
        current_tally.set(self._tally)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._call.seconds += perf_counter() - self._began
        self._call.retries = self._tally.retries
        try:
            if error is not None and not self._is_reported:
                self._is_reported = True
                is_end = isinstance(error, StopIteration | StopAsyncIteration)
                self._call.error = None if is_end else error
                _tell(self._observer, self._call)
        finally:
            self._tally.is_running = False
            if current_tally.get() is self._tally:  # An abandoned step ends in another context.
                current_tally.set(self._outer)

    def _stop(self) -> None:
        if not self._is_reported:
            self.__enter__()
            self.__exit__(None, StopIteration(), None)

    __del__ = _stop


class _PlainWalk(_Walk):
    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        with self:
            return next(self._items)

    def close(self) -> None:
        self._items.close()
        self._stop()


class _AsyncWalk(_Walk):
    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        with self:
            return await anext(self._items)

    async def aclose(self) -> None:
        await self._items.aclose()
        self._stop()
