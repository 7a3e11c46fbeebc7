import json
import logging

import pytest

from morphsum.errors import DataError
from morphsum.training.leaks import repeats_headline


@pytest.mark.parametrize(
    ("text", "repeats"),
    [
        ("Мэр открыл мост В среду в городе", True),
        ("МЭР ОТКРЫЛ МОСТ. В среду", True),
        ("мэр открыл мост в среду в городе", True),
        ("Мэр открыл мост через реку", False),
        ("Мэр открыл мост, сообщили в среду", False),
        ("Мэр открыл мостовую", False),
        ("В среду мэр открыл мост", False),
    ],
)
def test_a_headline_at_the_top_is_told_from_a_sentence_that_starts_like_it(text, repeats):
    assert repeats_headline((text.encode(), "Мэр открыл мост".encode())) == repeats


@pytest.mark.parametrize("encoding", ["lemma", "bpe"])
def test_leaks_are_reported_on_a_cached_start_too(train, corpus, tmp_path, caplog, encoding):
    rows = [row | {"text": f"{row['title']}\n{row['text']}"} for row in corpus[:5]] + corpus[5:60]
    (path := tmp_path / "news.json").write_text(json.dumps(rows))
    caplog.set_level(logging.INFO, "morphsum")
    train(path, valid=corpus[60:63], encoding=encoding, max_steps=1)
    assert "5 of 60 articles start with their own headline" in caplog.text
    assert "also in the training data" not in caplog.text
    caplog.clear()
    train(path, valid=corpus[58:63], encoding=encoding, max_steps=1)
    assert "Using the encoded corpus" in caplog.text
    assert "5 of 60 articles start with their own headline" in caplog.text
    assert "2 of 5 validation articles are also in the training data" in caplog.text


def test_parallel_files_are_cached_until_either_changes(train, corpus, tmp_path, caplog):
    def save(name, key, rows):
        (tmp_path / name).write_text("".join(" ".join(row[key].split()) + "\n" for row in rows), "utf-8")
        return tmp_path / name

    def is_cached(texts, titles):
        caplog.clear()
        train(save("a.src", "text", texts), target_file=save("a.tgt", "title", titles), max_steps=1, **valid)
        assert "Training on 20 pairs and validating on 2" in caplog.text
        return "Using the encoded corpus" in caplog.text

    caplog.set_level(logging.INFO, "morphsum")
    a, b, held = corpus[:20], corpus[20:40], corpus[40:42]
    valid = {"valid": save("v.src", "text", held), "valid_target_file": save("v.tgt", "title", held)}
    assert [is_cached(*files) for files in [(a, a), (a, a), (a, b), (b, b)]] == [False, True, False, False]
    with pytest.raises(DataError, match="Pass them as --valid"):
        train(valid_target_file=valid["valid_target_file"])
