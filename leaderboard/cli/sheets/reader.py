"""Reads a whole file and checks every row, before anything is ranked or stored."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from leaderboard import Rules
from leaderboard.cli.sheets import numbers, parts, texts
from leaderboard.cli.sheets.columns import assign_roles
from leaderboard.cli.sheets.dates import find_zone, read_dates
from leaderboard.cli.sheets.directions import settle_order
from leaderboard.cli.sheets.errors import MAX_LISTED, BadRows
from leaderboard.cli.sheets.file_ranking import FileRanking
from leaderboard.cli.sheets.files import read_tables
from leaderboard.cli.sheets.grid import SUMMARY, Grid
from leaderboard.cli.sheets.header import find_header, folded
from leaderboard.cli.sheets.numbers import DecimalMark
from leaderboard.cli.sheets.options import SheetOptions
from leaderboard.cli.sheets.sheet import Sheet
from leaderboard.cli.terminal import counted
from leaderboard.rules.errors import shown
from leaderboard.rules.keywords import Update

LOOKALIKES_UP_TO = 20_000  # Rows. Longer files are not typed by people.
MERGES_SHOWN = 5
WHAT_COUNTS = {"best": "the best counts", "replace": "the latest counts", "add": "they are added"}


def read_sheet(
    file: str, asked: SheetOptions, board: Rules | None = None, key_type: type | None = None
) -> Sheet:
    """The file's rows, as a board with these rules needs them if it exists already."""
    zone = find_zone(asked.tz or "UTC")
    counted_parts = board.parts if board else asked.counted_parts
    tables = read_tables(file, asked.encoding, asked.separator, asked.sheet)
    header = find_header(tables, asked.key or (), [score.column for score in asked.scores])
    roles = assign_roles(header, asked, board)
    grid = Grid(header, roles)
    grid.skip_unscored()
    grid.skip_totals_of_parts()
    # Points that were awarded count towards a season, however the race ended.
    is_awarded = asked.adds_rows and roles.scores[0] in header.matching("points|pts")
    if not is_awarded:
        grid.skip_unfinished()
    mark: DecimalMark | None = "." if roles.exported else None
    if asked.decimal_comma is not None:
        mark = "," if asked.decimal_comma else "."
    scores = grid.scores(mark)
    if grid.skip_summaries(scores[0]):
        scores = grid.scores(mark)
    ranking = FileRanking(grid, scores)
    # Where rows are added or replaced, or dates decide, the places do not say who is ahead.
    by_row = asked.update in (None, "best") and not asked.ties and roles.at is None
    needs_place = asked.update != "add" and not is_awarded
    while (needs_place and ranking.skip_non_competitors()) or (
        by_row and roles.part is None and ranking.sort_ties_by_place()
    ):
        scores = grid.scores(mark)
        ranking = FileRanking(grid, scores)

    table, key, *more_keys = header.table, *roles.keys
    if key_type is None:
        is_integer = header.names[key] in table.integer_columns and not more_keys
        key_type = board.keys if board else int if is_integer else str
    tidy = texts.tidier(exported=roles.exported, is_json=table.is_json)
    if more_keys:
        pieces = [grid.read(column, texts.read_segments, tidy) for column in roles.keys]
        grid.cells[key] = [" ".join(filter(None, each)) for each in zip(*pieces, strict=True)]
    sheet = Sheet(
        grid.lines,
        " ".join(map(header.title, roles.keys)),
        grid.read(key, texts.read_keys, tidy, key_type),
        key_type,
        list(map(header.title, roles.scores)),
        scores,
        [any(map(numbers.is_clock, grid.cells[column][:1000])) for column in roles.scores],
        table.counted_in,
        grid.longer_key(),
        title=header.caption,
        has_header=any(header.names),
    )
    if roles.at is not None:
        sheet.times = grid.read(roles.at, read_dates, zone, asked.day_first, table.day_zero)
    for name, column in roles.segments.items():
        sheet.segments[name] = grid.read(column, texts.read_segments, tidy)
    if roles.part is not None:
        sheet.parts = grid.read(roles.part, parts.read_parts, tidy)
        sheet.part_title = header.title(roles.part)
    if roles.data is not None:
        sheet.data = grid.read(roles.data, texts.read_json_cells, tidy)
    if not sheet.keys and not roles.exported:
        raise BadRows([*grid.remarks(), f"no row has a score in {shown(sheet.score_titles[0])}"])
    sheet.remarks += grid.remarks()
    if not (roles.exported or table.is_json):  # Only people make typing mistakes.
        for name, values in sheet.segments.items():
            sheet.segments[name] = _unified(sheet, name, values, folded)
        sheet.parts = _unified(sheet, sheet.part_title, sheet.parts, parts.folded_part)
        _remark_on_lookalikes(sheet)
    settle_order(sheet, ranking, asked, board)
    if roles.part is not None:
        parts.check_most_parts(sheet)
        parts.settle_counted_parts(sheet, counted_parts)
    return sheet


def merge_remarks(sheet: Sheet, segments: Sequence[str], update: Update | None) -> Iterator[str]:
    """Remarks on keys that have several rows with the same period, part and `segments`."""
    groups = (sheet.segments[name] for name in segments)
    columns = [sheet.keys, *groups, *filter(None, (sheet.periods, sheet.parts))]
    counts = Counter(zip(*columns, strict=True))
    merged = [player for player, count in counts.items() if count > 1]
    lines: dict[tuple[object, ...], list[str]] = {player: [] for player in merged[:MERGES_SHOWN]}
    for line, player in zip(sheet.lines, zip(*columns, strict=True), strict=True):
        if player in lines and len(lines[player]) < MERGES_SHOWN:
            lines[player].append(str(line))
    rule = WHAT_COUNTS[update or "best"]
    for player, first in lines.items():
        where = f"{sheet.counted_in}s {', '.join(first)}{', ...' * (counts[player] > len(first))}"
        part = f" for {sheet.part_title} {shown(player[-1])}" if sheet.parts else ""
        yield f"{shown(player[0])} has {counts[player]:,} rows{part} ({where}); {rule}"
    if merged[MERGES_SHOWN:]:
        what = "more case" if sheet.parts or sheet.periods else "more key"
        yield f"the same goes for {counted(len(merged) - MERGES_SHOWN, what)}"
    adds_up_low = update == "add" and sheet.order[0] == "low" and not sheet.parts
    if adds_up_low and len(set(counts.values())) > 1:
        player = min(counts, key=counts.__getitem__)
        yield f"keys with fewer rows, such as {shown(player[0])}, have an advantage in the total"
    if merged and update in (None, "best"):
        to_add = "" if update else "; --update add totals a key's rows"
        yield f"{sheet.longer_key} tells namesakes apart{to_add}"


def _unified(
    sheet: Sheet, title: str, values: Sequence[str], fold: Callable[[str], str]
) -> Sequence[str]:
    """North and north are one club, or one race."""
    usual = texts.variant_spellings(values, fold)
    for odd in islice(usual, MAX_LISTED):
        line = sheet.lines[values.index(odd)]
        sheet.remarks.append(f"line {line}, {title}: took {shown(odd)} as {shown(usual[odd])}")
    return [usual.get(value, value) for value in values] if usual else values


def _remark_on_lookalikes(sheet: Sheet) -> None:
    """Ana and ana may be two players, and Total a third, so they are only reported."""
    if sheet.key_type is str and len(sheet.keys) <= LOOKALIKES_UP_TO:
        for pair in islice(texts.variant_spellings(map(str, sheet.keys)).items(), MAX_LISTED):
            odd, usual = (
                f"{shown(key)} (line {sheet.lines[sheet.keys.index(key)]})" for key in pair
            )
            sheet.remarks.append(f"{usual} and {odd} count as two players")
        for line, key in zip(sheet.lines, sheet.keys, strict=True):
            if SUMMARY.fullmatch(str(key).lower()):
                sheet.remarks.append(f"line {line}: {key!r} counts as a player")
