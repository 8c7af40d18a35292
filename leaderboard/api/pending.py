"""What an async property returns."""

from collections.abc import Callable, Coroutine, Generator
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Pending(Generic[T]):
    """A property's value on its way. Both `await board.version` and `.version()` work."""

    def __init__(self, fetch: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._fetch = fetch

    def __call__(self) -> Coroutine[Any, Any, T]:
        return self._fetch()

    def __await__(self) -> Generator[Any, None, T]:
        return self._fetch().__await__()

    def __bool__(self) -> bool:
        raise TypeError("await this property first")
