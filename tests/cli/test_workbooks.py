"""What only a workbook has: formulas, merges, formats and a grid that may be mostly empty."""

from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from leaderboard.cli.sheets import limits


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def save(book, *replacements):
    """As b.xlsx, with changes to the sheet's XML that openpyxl would not write."""
    book.save("plain.xlsx")
    with ZipFile("plain.xlsx") as source, ZipFile("b.xlsx", "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            part = source.read(name).decode().replace("<v />", "<v></v>")
            for old, new in replacements if name.endswith("sheet1.xml") else ():
                assert old in part
                part = part.replace(old, new)
            target.writestr(name, part)


def formulas(*saved):
    book = workbook(["name", "raw", "score"], ["ana", 1, "=B2"], ["bo", 2, "=B3"])
    save(book, *((f"B{n}</f><v>", f"B{n}</f><v>{value}") for n, value in enumerate(saved, 2)))


@pytest.mark.parametrize("saved", [("", ""), (0, 0), (1, "")])
def test_formulas_without_saved_values(cli, saved):
    formulas(*saved)
    message = cli.fails("rank b.xlsx")
    assert "line 3, score: the formula has no saved value" in message
    assert "save it" in message
    assert cli.scores("rank b.xlsx --score raw") == [("bo", 2), ("ana", 1)]


def test_a_calculated_zero_is_a_score(cli):
    formulas(0, 2)
    assert cli.scores("rank b.xlsx") == [("bo", 2), ("ana", 0)]


def test_a_merged_cell_belongs_to_all_its_rows(cli):
    rows = [["a", "North", 4], ["b", None, 3], ["c", None, 2], ["d", None, 1]]
    book = workbook(["Cup"], ["name", "club", "score"], [None, None, "kg"], *rows)
    for cells in ("A1:C1", "A2:A3", "B4:B6"):
        book.active.merge_cells(cells)
    save(book)
    found = cli.json("rank b.xlsx --segment club")
    assert [row["segments"]["club"] for row in found] == ["North", "North", "North", ""]


def test_percentages_are_as_shown(cli):
    book = workbook(["name", "score"], ["a", 1], ["b", 0.85], ["c", 0.575], ["d", 7])
    for row, form in enumerate(["0%", "0%", "0.0%", '0"%"'], 2):
        book.active.cell(row, 2).number_format = form
    save(book)
    assert cli.scores("rank b.xlsx") == [("a", 100), ("b", 85), ("c", 57.5), ("d", 7)]


def test_day_numbers_count_from_the_workbook_s_own_start(cli):
    book = workbook(["name", "score", "day"], ["a", 1, 44653])
    book.epoch = CALENDAR_MAC_1904
    save(book)
    assert cli.json("rank b.xlsx --at day")[0]["at"].startswith("2026-04-03")


def test_a_row_far_down(cli):
    book = workbook(["name", "score"], ["a", 1])
    save(book, ('<row r="2"', '<row r="1048576"'))
    assert cli.scores("rank b.xlsx") == [("a", 1)]
    save(book, ('<row r="2"', '<row r="2000000000"'))
    assert "limit of 1,048,576 rows" in cli.fails("rank b.xlsx")


def test_a_cell_far_to_the_right(cli):
    book = workbook(["name", "score"], ["a", 1])
    book.active["XFD2"].number_format = "0"
    save(book)
    assert cli.scores("rank b.xlsx") == [("a", 1)]
    book.active["XFD2"] = "x"
    save(book)
    assert "line 2 is over the limit of 2,000 columns" in cli.fails("rank b.xlsx")


def test_the_unpacked_size(cli, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    save(workbook(["name", "score"], ["a", 1]), ("<sheetData>", "<sheetData>" + " " * 100_000))
    assert "limit of 100,000 bytes when unpacked" in cli.fails("rank b.xlsx")
