import pytest

from morphsum.errors import SettingsError
from morphsum.presets import preset_settings
from morphsum.settings import Settings


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"droput": 0.1}, "no setting 'droput' here. Did you mean 'dropout'"),
        ({"decoder_layers": 4}, "decoder_layers must be from 1 to 3, not 4"),
        ({"cell": "rnn"}, "cell must be lstm or gru, not 'rnn'"),
        ({"batch_size": 1.5}, "batch_size must be a whole number"),
        ({"batch_size": True}, "batch_size must be a whole number"),
        ({"max_steps": 0}, "max_steps must be at least 1"),
        ({"learning_rate": float("nan")}, "learning_rate must be at least"),
    ],
)
def test_a_wrong_setting_is_named(change, message):
    with pytest.raises(SettingsError, match=message):
        Settings().updated(change)


def test_no_name_is_in_two_groups():
    assert len(Settings().flat()) == len(list(Settings().described()))


@pytest.mark.parametrize(
    ("preset", "published"),
    [
        ("stepanov", {"vocabulary": 100_000, "embedding_size": 128, "factor_size": 32, "batch_size": 32}),
        ("ozkan", {"cell": "gru", "encoder_layers": 2, "optimizer": "adagrad", "learning_rate": 0.15}),
    ],
)
def test_the_presets_hold_the_papers_settings(preset, published):
    shared = {"beam": 4, "attention": "additive", "copy": True, "coverage_from": 0, "decoder_size": 256}
    assert preset_settings(preset).flat().items() >= (published | shared).items()
