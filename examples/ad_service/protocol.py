"""What clients send and receive. Every check raises InvalidInput with the field's name."""

from collections.abc import Iterable
from datetime import datetime
from importlib.resources import files
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

import msgspec
from msgspec import Meta, Struct

from leaderboard import InvalidInput

# The time zone database lists the ISO 3166-1 codes.
_TABLE = files("tzdata").joinpath("zoneinfo/iso3166.tab").read_text(encoding="utf-8")
COUNTRIES = frozenset(line[:2] for line in _TABLE.splitlines() if not line.startswith("#"))
PLATFORMS = frozenset(["android", "ios", "web"])

Age = Annotated[int, Meta(ge=1, le=100)]
Gender = Literal["M", "F"]
Moment = Annotated[datetime, Meta(tz=True)]


class Conditions(Struct, rename="camel"):
    age_start: Age | None = None
    age_end: Age | None = None
    gender: list[Gender] | None = None
    country: list[str] | None = None
    platform: list[str] | None = None


class Order(Struct, rename="camel"):
    title: Annotated[str, Meta(max_length=2000)]
    start_at: Moment
    end_at: Moment
    conditions: Conditions | None = None


class Query(Struct, frozen=True):
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=100)] = 5
    age: Age = 0  # Only by default: a client cannot send 0.
    gender: Literal["M", "F", ""] = ""
    country: str = ""
    platform: str = ""


class Ad(Struct, frozen=True):
    """An ad as it is stored. An empty condition admits all."""

    title: str
    start: datetime
    end: datetime
    youngest: int
    oldest: int
    gender: str
    countries: tuple[str, ...]
    platforms: tuple[str, ...]

    def admits(self, query: Query) -> bool:
        return (
            (not query.age or self.youngest <= query.age <= self.oldest)
            and (not query.gender or self.gender in ("", query.gender))
            and (not query.country or not self.countries or query.country in self.countries)
            and (not query.platform or not self.platforms or query.platform in self.platforms)
        )

    def receipt(self, number: int) -> dict[str, Any]:
        return {
            "ID": number,
            "title": self.title,
            "startAt": self.start,
            "endAt": self.end,
            "startAge": self.youngest,
            "endAge": self.oldest,
            "genderTarget": self.gender,
            "Countries": [{"code": code} for code in self.countries or ["any"]],
            "Platforms": [{"name": name} for name in self.platforms or ["any"]],
        }


def parse_ad(body: bytes) -> Ad:
    try:
        order = msgspec.json.decode(body, type=Order)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInput(str(error)[:200]) from None
    wanted = order.conditions or Conditions()
    youngest, oldest = wanted.age_start or 1, wanted.age_end or 100
    if not order.title.strip():
        raise InvalidInput("title must not be empty")
    if order.end_at < order.start_at:
        raise InvalidInput("endAt must not be before startAt")
    if oldest < youngest:
        raise InvalidInput("ageEnd must not be less than ageStart")
    genders = set(wanted.gender or ())
    return Ad(
        order.title,
        order.start_at,
        order.end_at,
        youngest,
        oldest,
        genders.pop() if len(genders) == 1 else "",
        _distinct(map(_country, wanted.country or ())),
        _distinct(map(_platform, wanted.platform or ())),
    )


def parse_query(raw: bytes) -> Query:
    try:
        # parse_qsl leaves out empty parameters, which filter nothing.
        query = msgspec.convert(dict(parse_qsl(raw.decode("latin-1"))), Query, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidInput(str(error)[:200]) from None
    return msgspec.structs.replace(
        query,
        country=query.country and _country(query.country),
        platform=query.platform and _platform(query.platform),
    )


def _country(text: str) -> str:
    if not text.isascii() or text.upper() not in COUNTRIES:  # "ß" would become "SS".
        raise InvalidInput(f"country must be an ISO 3166-1 alpha-2 code, not {text[:20]!r}")
    return text.upper()


def _platform(text: str) -> str:
    if text.lower() not in PLATFORMS:
        raise InvalidInput(f"platform must be android, ios or web, not {text[:20]!r}")
    return text.lower()


def _distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))
