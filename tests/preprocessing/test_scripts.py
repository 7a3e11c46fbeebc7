import pytest

from morphsum.preprocessing.scripts import foreign_script


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("Совет открыл два моста. " * 20, None),
        ("The council opened two bridges. " * 20, "Latin"),
        ("Москва, Кремль: " + "the council opened two bridges. " * 20, "Latin"),
        ("The council opened two bridges. " * 8 + "Совет открыл два моста. " * 20, None),
        ("", None),
    ],
)
def test_a_text_is_foreign_only_if_little_of_it_is_in_a_known_script(text, script):
    assert foreign_script(text, ["Cyrillic"]) == script
