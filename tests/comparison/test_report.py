import json
import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import morphsum
from morphsum.scoring.significance import bootstrap

NAME = "<b>$\\x$</b> | *a* [b](c)"
MARKUP = "<script>alert(1)</script> {{7*7}}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.images, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.images += [value for name, value in attributes if name == "src"]

    def handle_data(self, text):
        self.text += text


@pytest.fixture(scope="module")
def folder(corpus, write_rows, tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("report"), {"good": [], "bad": []}
    for test, rows in {"one": corpus[:12], "two": corpus[12:16]}.items():
        write_rows(folder / f"{test}.jsonl", [row | {"text": f"{row['text']} {MARKUP}"} for row in rows])
        for kind, texts in {
            "good": [r["title"] if test == "one" else "" for r in rows],
            "bad": [MARKUP] * len(rows),
        }.items():
            files[kind].append(
                str(write_rows(folder / f"{kind}-{test}.jsonl", [{"generated": t} for t in texts]))
            )
    rows = [(NAME, "bad", 20), ("rises", "good", 25), ("falls", "good", 15)]
    (folder / "r.toml").write_text(
        f"title = '{MARKUP}'\ntests = ['one', 'two']\npool = true\n"
        + "".join(
            f"[[rows]]\nname = '{name}'\noutputs = {files[kind]}\npublished.one = [{score}, 5, 9]\n"
            for name, kind, score in rows
        ),
        "utf-8",
    )
    morphsum.compare(folder, recipe=folder / "r.toml", output=folder)
    return folder


@pytest.fixture(scope="module")
def tests(folder):
    return json.loads((folder / "results.json").read_bytes())["tests"]


def test_pooling_weighs_each_article_alike(tests):
    assert [each["scores"]["rises"]["rouge1"]["mean"] for each in tests.values()] == [100, 0, 75]


def test_a_finding_holds_when_the_interval_is_on_the_published_side(tests):
    scores = tests["one"]["scores"]
    assert [scores[name]["rouge1"]["finding"] for name in ("rises", "falls")] == ["holds", "reversed"]
    assert "published" not in tests["two"]["scores"]["rises"]["rouge1"]


def test_users_text_stays_text_in_the_page_and_its_plots(folder):
    page = Page((folder / "report.html").read_text("utf-8"))
    assert not page.tags & {"script", "link"}
    assert NAME in page.text
    assert MARKUP in page.text
    assert len(page.images) == 3
    for image in page.images:
        svg = ElementTree.fromstring(b64decode(image.removeprefix("data:image/svg+xml;base64,")))
        assert NAME in svg.itertext()


def test_users_text_stays_text_in_the_markdown(folder):
    text = (folder / "table.md").read_text("utf-8")
    assert r"| \<b\>\$\\x\$\</b\> \| \*a\* \[b\](c) " in text
    assert not re.search(r"(?<!\\)<", text)


def test_a_lead_that_seeds_disagree_on_is_within_chance():
    articles = np.random.default_rng(0).uniform(0, 50, 500)
    baseline = np.tile(articles, (3, 1))
    steady, erratic = (baseline + np.array(leads)[:, None] for leads in ([0.9, 1, 1.1], [-1, 1, 3]))
    assert bootstrap(steady, baseline, 2000).interval[0] > 0
    # Student's t with two degrees of freedom: 4.30 standard errors of 2 / sqrt(3).
    assert bootstrap(erratic, baseline, 4000).interval == pytest.approx((1 - 4.97, 1 + 4.97), abs=0.7)
