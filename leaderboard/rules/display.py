"""How a board is shown. None of it changes a rank."""

from dataclasses import astuple, dataclass
from functools import partial
from typing import Any, Literal

from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.values import check_choice, check_count, check_text


@dataclass(frozen=True, slots=True)
class Column:
    """One column of a score. A "time" is seconds, shown as 1:02:03.5."""

    name: str
    format: Literal["number", "time"] = "number"
    decimals: int | None = None
    unit: str | None = None

    def __post_init__(self) -> None:
        keep = partial(object.__setattr__, self)  # The plain forms, which every store gives back.
        keep("name", check_text(self.name, "a column's name"))
        keep("format", check_choice(self.format, "format", ("number", "time")))
        if self.decimals is not None:
            if (decimals := check_count(self.decimals, "decimals")) > 15:
                raise InvalidInput(f"decimals must be at most 15, not {shown(self.decimals)}")
            keep("decimals", decimals)
        if self.unit is not None:
            keep("unit", check_text(self.unit, "unit"))


@dataclass(frozen=True, slots=True)
class Display:
    title: str | None = None
    columns: tuple[Column, ...] = ()

    def stored(self) -> Any:
        return astuple(self) if self.title or self.columns else None

    @classmethod
    def from_stored(cls, value: Any) -> "Display":
        return cls(value[0], tuple(Column(*each) for each in value[1])) if value else cls()


def check_columns(columns: object, count: int) -> tuple[Column, ...]:
    if columns is None:
        return ()
    if not isinstance(columns, list | tuple) or not all(isinstance(c, Column) for c in columns):
        raise InvalidInput(f"columns must be a list of Columns, not {shown(columns)}")
    if columns and len(columns) != count:
        raise InvalidInput(f"this board's scores have {count} columns, not {len(columns)}")
    return tuple(columns)
