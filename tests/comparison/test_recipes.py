from pathlib import Path

import pytest

from morphsum import registry
from morphsum.comparison.recipe import read_recipe
from morphsum.comparison.terms import equal_terms
from morphsum.errors import SettingsError
from morphsum.scoring import SCORERS

FOLDER = Path(__file__).parent.parent.parent / "recipes"
RECIPES = sorted(set(FOLDER.rglob("*.toml")) - set(FOLDER.rglob("*.base.toml")))


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: str(path.relative_to(FOLDER)))
def test_every_recipe_is_a_fair_grid_of_valid_settings_with_three_epochs_or_more(path):
    grid = read_recipe(path)
    grid.check()
    terms = equal_terms(grid, 3200)
    assert grid.scorer in SCORERS
    assert all(registry.load("encoding", row.encoding) for row in grid.rows)
    assert len({repr((row.encoding, row.features, terms[row.name].settings)) for row in grid.rows}) == len(
        terms
    )
    for _, _, settings in terms.values():
        assert settings.budget.max_steps * settings.training.batch_size >= 3 * 3200


def test_coverage_is_off_at_once_or_late_as_the_paper_has_it():
    terms = equal_terms(read_recipe(FOLDER / "ozkan/table-7.toml"), 1600)
    starts = {name: own.settings.model.coverage_from for name, own in terms.items()}
    assert starts == {"Dep+PG": None, "Dep+PG+COV": 0, "Dep+PG→COV": 56}  # of 75 steps


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dropout = 0.1", r"no key 'dropout'.*\[settings\]"),
        ("seeds = 3", "seeds is 3"),
        ("extends = 'r.toml'", "extends itself"),
        ("[[rows]]\nencoding = 'bpe'", "no name"),
        ("[[rows]]\nname = 'a'\npublished.other = [1, 2, 3]", "one of the tests: test"),
        ("[[rows]]\nname = 'a'\nmodel = 'm'\nencoding = 'bpe'", "mixes kinds"),
        ("[[rows]]\nname = 'a'\ncoverage_after = 500", "share of the budget"),
    ],
)
def test_a_faulty_recipe_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(SettingsError, match=rf"r\.toml.*{message}"):
        read_recipe(tmp_path / "r.toml")
