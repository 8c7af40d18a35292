"""The form in which names are searched. Stores keep it, so it must not change."""

import unicodedata

from hypothesis import example, given
from hypothesis import strategies as st

from leaderboard.rules.names import plain_letters, spellings


@given(st.text() | st.text(st.characters(categories=("Lu", "Lt", "Mn"), max_codepoint=0x1FFF)))
@example("DİANA Straße ΟΔΟΣ ᾼ\u0301 ℌ ﬃ Łódź 한글")
def test_letter_by_letter_is_the_same_as_the_whole_text(text):
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    assert plain_letters(text) == bare.translate(str.maketrans("ıøłđðħŧ", "iolddht"))


def test_words_have_one_space_between_them():
    assert spellings("  Çağrı__ÖZ ★ (x) ") == ["cagri oz x"]


def test_a_second_spelling_comes_beside_the_one_that_earlier_releases_stored():
    assert spellings("Þóra O'Kjær") == ["þora o kjær", "thora okjaer"]
