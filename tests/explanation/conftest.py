import os
import re
import shutil

import pytest

from morphsum.generation.candidates import Article, Candidate, Word

#: Without these Chromium calls its makers at every start.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="session")
def candidate():
    """Builds a candidate: a number copies that word, (number, form) inflects it, a string is new."""

    def build(text, *words, read=80, score=-0.5):
        spans = tuple(match.span() for match in re.finditer(r"\S+", text))[:read]

        def word(given):
            if isinstance(given, str):
                at, span, origin, form = 0, None, "generated", given
            elif isinstance(given, int):
                at, span, origin, form = given, spans[given], "copied", text[slice(*spans[given])]
            else:
                at, span, origin, form = given[0], spans[given[0]], "inflected", given[1]
            attention = tuple(0.8 * (n == at) + 0.2 / len(spans) for n in range(len(spans)))
            analysis = {"lemma": form.lower(), "grammemes": "NOUN,sing,gent"}
            return Word(text=form, span=span, origin=origin, attached=False, attention=attention, **analysis)

        written = tuple(map(word, words))
        article = Article(text=text, spans=spans)
        return Candidate(text=" ".join(w.text for w in written), score=score, words=written, article=article)

    return build


@pytest.fixture(scope="module")
def browser():
    missing = pytest.fail if os.environ.get("CI_BROWSER") else pytest.skip
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        missing("Chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML from a file, and fails the test if the page asks for anything else."""
    file, requests, tabs = tmp_path / "shown.html", [], []

    def open_tab(html, width=1200, **options):
        file.write_text(html, "utf-8")
        tab = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        tabs.append(tab)
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(file.as_uri())
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert requests == [file.as_uri()] * len(tabs)
