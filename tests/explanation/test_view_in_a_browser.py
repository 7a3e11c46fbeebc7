from dataclasses import replace

import pytest

from morphsum.explanation import fragment, page

TEXT = "Мэр открыл мост , и мост понравился жителям города . Остальное модель не читала"
MARKUP = [
    "<script>window.ran=1</script>",
    "</style></title><u>x</u>",
    "<img/src=missing.png/onerror=window.ran=1>",
    "\"'onmouseover=window.ran=1//",
    "{{7*7}}{%raw%}",
    "&amp;<!--",
]
HIGHLIGHTED = """() => [...document.querySelectorAll('.ms-source')]
    .filter(source => getComputedStyle(source).outlineStyle == 'solid')
    .map(source => {
        const before = new Range();
        before.setStart(source.closest('.ms-article'), 0);
        before.setEndBefore(source);
        return [before.toString().length, source.textContent];
    })"""


def notebook(*cells):
    return '<!DOCTYPE html><meta charset="utf-8"><body>' + "".join(cells)


def style(element, name):
    return element.evaluate(f"element => getComputedStyle(element).{name}")


@pytest.fixture
def bridge(candidate):
    return [candidate(TEXT, (7, "Жители"), "хвалят", 5, read=10), candidate(TEXT, 0, 1, 2, read=10)]


def test_pointing_at_a_word_highlights_its_own_mention(show, bridge):
    tab = show(page(bridge))
    assert tab.evaluate(HIGHLIGHTED) == []
    expected = {2: [[TEXT.rindex("мост"), "мост"]], 5: [[TEXT.index("мост"), "мост"]], 1: []}
    for word, sources in expected.items():
        tab.locator(".ms-word").nth(word).hover()
        assert tab.evaluate(HIGHLIGHTED) == sources


def test_the_keyboard_shows_the_source_lemma_and_grammemes_until_the_mouse_points_elsewhere(show, bridge):
    tab = show(page(bridge))
    notes = tab.locator(".ms-note:visible")
    assert notes.count() == 0
    tab.keyboard.press("Tab")
    assert tab.evaluate(HIGHLIGHTED) == [[TEXT.index("жителям"), "жителям"]]
    assert "inflected · lemma жители · NOUN, sing, gent" in notes.inner_text()
    tab.locator(".ms-word").nth(3).hover()
    assert tab.evaluate(HIGHLIGHTED) == [[0, "Мэр"]]
    assert "lemma мэр" in notes.inner_text()


def test_origins_differ_by_more_than_colour(show, bridge):
    words = show(page(bridge)).locator(".ms-headline").first.locator(".ms-word").all()
    assert [style(word, "borderBottomStyle") for word in words] == ["dashed", "double", "solid"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_what_the_model_did_not_read_is_dimmed(show, bridge, scheme):
    tab = show(page(bridge), color_scheme=scheme)
    assert tab.locator(".ms-unread").inner_text().strip() == "Остальное модель не читала"
    read = style(tab.locator(".ms-article"), "color")
    assert read == {"light": "rgb(0, 0, 0)", "dark": "rgb(255, 255, 255)"}[scheme]
    assert style(tab.locator(".ms-unread"), "color") != read


def test_the_attention_map_puts_each_share_under_its_word(show, bridge):
    tab = show(page(bridge))
    tab.get_by_text("Attention map").first.click()
    table = tab.locator("table").first
    share = table.locator("tbody tr").first.get_by_text("82")
    column = table.locator("thead th", has_text="жителям")
    assert share.bounding_box()["x"] == column.bounding_box()["x"]
    column.hover()
    assert tab.evaluate(HIGHLIGHTED) == [[TEXT.index("жителям"), "жителям"]]


@pytest.mark.parametrize("render", [page, lambda shown: notebook(fragment(shown))], ids=["page", "fragment"])
def test_markup_in_the_article_and_the_headline_stays_text(show, candidate, render):
    text = " ".join(MARKUP * 2)
    tab = show(render([candidate(text, *range(len(MARKUP)), *MARKUP, read=len(MARKUP))]))
    tab.locator(".ms-word").nth(3).hover()
    assert tab.locator(".ms-article").text_content() == text
    assert tab.locator(".ms-headline").inner_text().startswith(" ".join(MARKUP[:4]))
    assert tab.locator("script, img, u, [onmouseover]").count() == 0
    assert tab.evaluate("window.ran") is None


def test_views_in_one_notebook_are_independent_and_need_no_scripts(show, bridge, candidate):
    cells = fragment(bridge), fragment([candidate("Комета вернулась", 0, 1)]), fragment(bridge)
    tab = show(notebook(*cells), java_script_enabled=False)
    tab.locator(".morphsum").nth(1).locator(".ms-word").first.hover()
    assert tab.evaluate(HIGHLIGHTED) == [[0, "Комета"]]


def test_no_style_leaks_into_the_notebook(show, bridge):
    host = (
        "<div id=host><details><summary>a</summary></details><table><td>b</table><i class=ms-word>c</i></div>"
    )
    styles = """() => [...document.querySelectorAll('#host *')].map(element => getComputedStyle(element))
        .map(style => [...style].map(name => style.getPropertyValue(name)))"""
    assert show(notebook(host, fragment(bridge))).evaluate(styles) == show(notebook(host)).evaluate(styles)


def test_the_view_is_readable_where_styles_are_dropped(show, bridge):
    tab = show(notebook(fragment(bridge)))
    tab.evaluate("document.querySelector('style').remove()")
    assert tab.locator(".ms-headline").all_inner_texts() == [shown.text for shown in bridge]


def test_right_to_left_text_runs_from_the_right(show, candidate):
    plain = candidate("<p> افتتح العمدة جسرا جديدا", 1, 2, 3)
    article = replace(plain.article, spans=plain.article.spans[1:])
    words = tuple(replace(word, attention=word.attention[1:]) for word in plain.words)
    tab = show(page([replace(plain, article=article, words=words)]))
    first, second, _ = (word.bounding_box()["x"] for word in tab.locator(".ms-word").all())
    assert first > second
    assert style(tab.locator(".ms-article"), "direction") == "rtl"


@pytest.mark.parametrize("width", [340, 1200])
def test_a_long_summary_of_a_long_article_fits_the_window(show, candidate, width):
    text = "ы" * 300 + " слово" * 20_000
    tab = show(page([candidate(text, *range(90), read=400)]), width)
    tab.locator(".ms-word").last.hover()
    note = tab.locator(".ms-note:visible").bounding_box()
    assert 0 <= note["x"] < note["x"] + note["width"] <= width
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert len(tab.locator(".ms-article").inner_text()) < 4000


def test_real_candidates_of_a_web_page_point_at_their_sources(show, headline, articles):
    article = f"<div><p>{articles[0]}</p></div>"
    candidates = headline.candidates(article, n=2)
    tab = show(page(candidates))
    assert tab.locator(".ms-headline").all_inner_texts() == [shown.text for shown in candidates]
    for word, element in zip(candidates[0].words, tab.locator(".ms-word").all(), strict=False):
        element.hover()
        expected = [[word.span[0], article[slice(*word.span)]]] if word.span else []
        assert tab.evaluate(HIGHLIGHTED) == expected
