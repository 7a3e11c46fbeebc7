import json

import pytest

import morphsum
from morphsum.errors import ModelError, SettingsError
from morphsum.hub import download, push_to_hub

FILES = {"config.json", "vocabulary.json", "model.safetensors", "encoding-bpe.bin", "README.md"}


@pytest.fixture
def model(trained):
    return trained[1].model


def test_a_pushed_model_is_private_has_no_logs_and_loads_by_id(hub, trained, articles):
    _, pipe = trained
    assert push_to_hub(pipe.model, "news") == f"{hub.url}/owner/news"
    repo = hub.repos["owner/news"]
    assert repo.private
    assert set(repo.files) == FILES
    assert b'morphsum.pipeline("owner/news")' in repo.files["README.md"]
    loaded = morphsum.pipeline("owner/news", device="cpu", precision="fp32")
    assert loaded(articles) == pipe(articles)
    assert loaded.model.validation == pipe.model.validation


def test_only_the_needed_files_are_fetched_once_and_then_serve_offline(hub, model, go_offline):
    push_to_hub(model, "owner/news")
    repo = hub.repos["owner/news"]
    repo.commit(repo.files | {"checkpoint.safetensors": b"large", "feature-old.bin": b"stale"})
    folder = download("owner/news", None)
    assert download("owner/news", None) == folder
    assert sorted(hub.downloads) == sorted(FILES)
    go_offline()
    assert download("owner/news", None) == folder
    with pytest.raises(ModelError, match=r"owner/other.*not in its cache"):
        download("owner/other", None)


def test_a_model_with_no_card_loads_offline_too(hub, model, go_offline):
    push_to_hub(model, "owner/news")
    del hub.repos["owner/news"].files["README.md"]
    folder = download("owner/news", None)
    go_offline()
    assert download("owner/news", None) == folder


def test_a_revision_is_a_branch_of_its_own(hub, model):
    push_to_hub(model, "owner/news")
    push_to_hub(model._replace(settings=model.settings.updated({"beam": 9})), "owner/news", revision="wide")
    assert morphsum.pipeline(download("owner/news", "wide")).model.settings.search.beam == 9
    assert morphsum.pipeline(download("owner/news", None)).model.settings == model.settings
    with pytest.raises(ModelError, match="has no revision 'narrow'"):
        download("owner/news", "narrow")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (None, "not a morphsum model: it has no config.json"),
        (b'{"model_type": "t5"}', "not a morphsum model"),
        (b"[1", "not a morphsum model"),
        (b'{"format": 99, "morphsum": "9"}', "format 99.*Upgrade"),
        (b'{"format": 1, "morphsum": "0.1.0", "fitted": []}', "lacks vocabulary.json"),
    ],
)
def test_an_unusable_repository_is_refused_before_its_weights_are_fetched(hub, config, message):
    hub.add("owner/other", {"model.safetensors": b"gigabytes"} | ({"config.json": config} if config else {}))
    with pytest.raises(ModelError, match=message):
        download("owner/other", None)
    assert "model.safetensors" not in hub.downloads


def test_without_a_token_the_message_says_how_to_log_in(hub, model, monkeypatch):
    push_to_hub(model, "owner/private")
    monkeypatch.delenv("HF_TOKEN")
    for name in ("owner/private", "owner/missing"):
        with pytest.raises(ModelError, match=f"{name}.*no such model, or it is private.*HF_TOKEN"):
            download(name, None)
    with pytest.raises(ModelError, match=r"Cannot push to owner/new.*HF_TOKEN"):
        push_to_hub(model, "owner/new")


def test_a_new_model_replaces_the_files_and_the_generated_card_of_the_old(hub, model, train):
    push_to_hub(model, "owner/news")
    repo = hub.repos["owner/news"]
    repo.commit(repo.files | {"notes.bin": b"the owner's"})
    push_to_hub(train(encoding="word", max_steps=1).model, "owner/news")
    assert set(repo.files) == FILES - {"encoding-bpe.bin"} | {"notes.bin"}
    assert b"| Encoding | `word` |" in repo.files["README.md"]


@pytest.mark.parametrize("edit", [(b"## Limits", b"## Faults"), (b"tags:", b"license: mit\ntags:")])
def test_a_card_edited_on_the_hub_is_kept(hub, model, edit, caplog):
    push_to_hub(model, "owner/news")
    repo = hub.repos["owner/news"]
    edited = repo.files["README.md"].replace(*edit)
    repo.commit(repo.files | {"README.md": edited})
    push_to_hub(model._replace(settings=model.settings.updated({"beam": 9})), "owner/news")
    assert repo.files["README.md"] == edited
    assert json.loads(repo.files["config.json"])["settings"]["beam"] == 9
    assert "was edited" in caplog.text


def test_a_licence_chosen_on_the_hub_joins_the_card_and_stays(hub, model):
    hub.add("owner/news", {"README.md": b"---\nlicense: mit\n---\n"})
    for _ in range(2):
        push_to_hub(model, "owner/news")
        card = hub.repos["owner/news"].files["README.md"]
        assert b"license: mit\n" in card
        assert b"## Limits" in card


def test_a_model_is_public_only_if_that_is_meant(hub, model):
    push_to_hub(model, "owner/open", private=False)
    assert not hub.repos["owner/open"].private
    with pytest.raises(ModelError, match="already exists and is public"):
        push_to_hub(model, "owner/open", private=True)
    with pytest.raises(SettingsError, match=r"no option 'privat'.*private"):
        push_to_hub(model, "owner/open", privat=True)


def test_a_model_of_another_library_is_not_pushed_over(hub, model):
    files = {"config.json": b"{}", "model.safetensors": b"theirs"}
    hub.add("owner/t5", files)
    with pytest.raises(ModelError, match="not morphsum's"):
        push_to_hub(model, "owner/t5")
    assert hub.repos["owner/t5"].files == files
