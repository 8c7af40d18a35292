"""find, remove, hide, unhide and erase."""

import pytest


@pytest.mark.parametrize("command", ["remove arena a", "erase a", "merge a z", "drop arena"])
def test_what_destroys_asks_first(cli, arena, at_store, command):
    for answer in ("", "\n", "n\n"):
        assert "--yes" in cli.fails(f"{command} {at_store}", stdin=answer)
    assert arena() == "abcde"
    cli(f"{command} {at_store}", stdin="y\n")
    assert cli.run(f"show arena a {at_store}").code == 1


def test_hiding(cli, arena, at_store):
    cli(f"hide arena a {at_store}")
    assert arena() == "bcde"
    cli(f"unhide arena a {at_store}")
    assert arena() == "abcde"


def test_store_wide_commands_cover_both_kinds_of_key(cli, at_store):
    def players():
        return [row["players"] for row in cli.json(f"boards {at_store}")]

    cli(f"create ints --keys int {at_store}")
    for board in ("ints", "texts"):
        cli(f"create {board} {at_store}")
        cli(f"submit {board} 7 1 {at_store}")
    for command, expected in [
        ("hide 7", [0, 0]),
        ("unhide 7", [1, 1]),
        ("erase 007 --yes", [1, 1]),
        ("erase 7 --yes", [0, 0]),
    ]:
        cli(f"{command} {at_store}")
        assert players() == expected


def test_listing_the_hidden_and_erasing_all_but_that(cli, arena, at_store):
    for command in ("hide a", "hide arena b", "erase a --keep-hidden --yes"):
        cli(f"{command} {at_store}")
    assert cli.json(f"hidden {at_store}") == [{"key": "a"}]
    assert cli(f"hidden arena {at_store}").out == "Key\na\nb\n"
    assert cli.json(f"entries a {at_store}") == []


def test_find_gives_the_exact_name_first_and_an_import_indexes_names(cli, at_store):
    cli(f"import cup - {at_store}", stdin="name,score\nMiro,3\nMiro_,2\nSøren Kjær,1\n")
    cli(f"submit cup k1 0 {at_store} --data", '{"name": "Pat O\'Brien"}')
    assert cli.scores(f"find cup Miro_ {at_store}") == [("Miro_", 2), ("Miro", 3)]
    assert "--limit" in cli(f"find cup miro -n 1 {at_store}").err
    assert cli.scores(f"find cup 'soren kjaer' {at_store}") == [("Søren Kjær", 1)]
    assert "Pat O'Brien" in cli(f"find cup obrien {at_store}").out
    assert '"soren kjaer"' in cli(f"export-player 'Søren Kjær' {at_store}").out
