import subprocess
import sys
from dataclasses import replace

import pytest

from morphsum.errors import DataError
from morphsum.explanation import fragment, page
from morphsum.explanation.attention import Cell, attention_map
from morphsum.explanation.passages import Passage, in_context, passages


def test_markup_between_words_counts_as_unread_and_spaces_do_not():
    assert passages("<p>Мэр ушёл</p>", [(3, 6), (7, 11)], {(7, 11): 0}) == [
        Passage("<p>", False),
        Passage("Мэр ", True),
        Passage("ушёл", True, (0,)),
        Passage("</p>", False),
    ]


def test_overlapping_and_empty_spans_lose_and_repeat_nothing():
    parts = passages("абвгд", [(0, 3), (2, 5), (5, 5)], {(0, 3): 0, (2, 5): 1, (5, 5): 2})
    assert [(part.text, part.sources) for part in parts] == [("аб", (0,)), ("в", (0, 1)), ("гд", (1,))]


def test_long_unread_stretches_are_folded_and_kept():
    text = "x" * 1000 + "Мэр" + " ушёл" * 1000
    parts = passages(text, [(1000, 1003)], {})
    assert "".join(part.text + part.folded for part in parts) == text
    assert sum(len(part.text) for part in parts) < 400


def test_context_is_cut_between_words():
    text = "слово " * 20 + "мост" + " слово" * 20
    assert in_context(text, (120, 124)) == ("…" + "слово " * 5, "мост", " слово" * 5 + "…")


def test_small_shares_of_attention_are_summed_as_the_rest(candidate):
    shown = candidate("а б в г д е ж з и к", 1, 4, 6)
    table = attention_map(shown)
    assert table.columns == [(2, 3), (8, 9), (12, 13)]
    assert (table.rows[0].cells, table.rows[0].rest) == ([Cell(82), Cell(0, 2)], 18)


def test_a_quote_that_was_added_afterwards_has_no_row_and_no_space(candidate):
    shown = candidate("Мэр ушёл", 0, "»")
    quote = replace(shown.words[1], attention=(0.0, 0.0), attached=True, lemma=None, grammemes=None)
    shown = replace(shown, words=(shown.words[0], quote))
    assert [row.word.text for row in attention_map(shown).rows] == ["Мэр"]
    assert '</span><b class="ms-word ms-generated"' in fragment([shown])
    assert "None" not in fragment([shown])


def test_each_candidate_shows_its_score(candidate):
    html = page([candidate("Мэр ушёл", 0, score=-0.256), candidate("Мэр ушёл", 1, score=-1.5)])
    assert html.index("−0.26") < html.index("−1.50")


def test_characters_that_html_cannot_hold_are_replaced(candidate):
    assert "\ufffd\ufffd".encode() in page([candidate("Мэр ушёл \ud800\0", 0)]).encode()


def test_no_candidates_make_a_page_that_says_so():
    assert "There are no candidates." in page([])


def test_candidates_of_different_articles_are_refused(candidate):
    with pytest.raises(DataError, match="index 1, 'Мост'"):
        page([candidate("Мэр ушёл", 0), candidate("Мост открыт", 0)])


def test_a_page_of_five_headlines_is_small(headline, articles):
    assert len(page(headline.candidates(articles[0], n=5)).encode()) < 60_000


def test_rendering_does_not_load_torch():
    code = "import sys; from morphsum.explanation import page; page([]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
