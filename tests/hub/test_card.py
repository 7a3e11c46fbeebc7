import json
import shutil
from types import SimpleNamespace

import pytest
from huggingface_hub import ModelCard

from morphsum.errors import ModelError
from morphsum.folder import load_model
from morphsum.hub import card, save_pretrained


def copied(model, folder):
    save_pretrained(model, folder)
    return load_model(folder)


def test_the_card_has_metadata_and_scores_but_no_path_or_training_text(trained, corpus, tmp_path):
    folder, pipe = trained
    settings = pipe.model.settings.updated({"vectors": str(folder / "glove.txt")})
    text = copied(pipe.model._replace(settings=settings), tmp_path).card
    data = ModelCard(text).data
    assert (data.language, data.library_name, data.pipeline_tag) == ("ru", "morphsum", "summarization")
    assert "headline-generation" in data.tags
    last = json.loads((folder / "metrics.jsonl").read_text().splitlines()[-1])
    assert f"ROUGE-1/2/L {last['rouge1']:.1f} / " in text
    assert str(folder.parent) not in text
    assert not any(row["title"] in text for row in corpus)


def test_a_copy_of_a_copy_has_the_same_card(trained, tmp_path):
    first = copied(trained[1].model, tmp_path / "first")
    assert copied(first, tmp_path / "second").card == first.card


def test_the_bundled_card_keeps_its_credits(headline, tmp_path):
    save_pretrained(headline.model, tmp_path, half=True)
    assert "belong to their publishers" in headline.model.card
    assert card.split_card(headline.model.card)[1] in (tmp_path / "README.md").read_text("utf-8")


def test_what_a_person_added_stays_while_the_generated_part_is_renewed(trained, tmp_path):
    model = copied(trained[1].model, tmp_path)
    edited = model.card.replace("tags:\n", "license: mit\ntags:\n- news\n") + "\nData: our archive.\n"
    text = card.model_card(model._replace(card=edited, settings=model.settings.updated({"beam": 9})))
    assert (ModelCard(text).data.license, ModelCard(text).data.tags[0]) == ("mit", "news")
    assert "Data: our archive." in text
    assert text.count("`beam=") == text.count("`beam=9`") == 1
    assert "## Faults" in card.model_card(model._replace(card=model.card.replace("## Limits", "## Faults")))


def test_the_card_names_the_plugins_to_install(trained, monkeypatch):
    def installed(group, name):
        return [SimpleNamespace(dist=SimpleNamespace(name="extra" if name == "bpe" else "morphsum"))]

    monkeypatch.setattr(card, "entry_points", installed)
    assert "needs `extra` installed too" in card.model_card(trained[1].model)


def test_neither_a_readme_nor_a_model_is_overwritten(trained, tmp_path):
    (tmp_path / "README.md").write_text("Mine")
    model = copied(trained[1].model, tmp_path)
    assert (model.card, model.validation) == ("Mine", trained[1].model.validation)
    with pytest.raises(ModelError, match="already holds a model"):
        save_pretrained(model, tmp_path)


def test_the_best_validation_is_found_in_a_damaged_log(trained, tmp_path):
    folder = shutil.copytree(trained[0], tmp_path / "model")
    config = json.loads((folder / "config.json").read_bytes())
    assert load_model(folder).validation == config.pop("validation")
    (folder / "config.json").write_text(json.dumps(config))
    lines = [{"step": n, "rouge1": score, "rouge2": 1, "rougeL": 2} for n, score in enumerate((3, 9, 5))]
    (folder / "metrics.jsonl").write_text("\n".join(map(json.dumps, [{"loss": 1}, *lines])) + '\n{"st')
    assert load_model(folder).validation == lines[1]
