import pytest

from morphsum.errors import DataError, SettingsError
from morphsum.scoring import METRICS, Comparison, paired_bootstrap, rouge

REFERENCES = ["мэр ушёл"] * 100


def system(right):
    """Outputs that match the reference at the positions in `right`, and nowhere else."""
    return [reference if index in right else "суд" for index, reference in enumerate(REFERENCES)]


def test_identical_systems_do_not_differ():
    outputs = system(range(40))
    assert paired_bootstrap(outputs, outputs, REFERENCES) == Comparison(0, (0, 0), p=1)


def test_a_clear_lead_is_significant():
    result = paired_bootstrap(system(range(70)), system(range(20)), REFERENCES)
    assert result.difference == 50
    assert result.interval == pytest.approx((40.2, 59.8), abs=1.5)  # 50 ± 1.96 standard errors of 5
    assert result.p == 1 / 1001


def test_a_small_lead_among_many_wins_and_losses_is_not():
    result = paired_bootstrap(system(range(52)), system(range(52, 100)), REFERENCES, samples=5000)
    assert result.difference == 4
    assert result.interval[0] < 0 < result.interval[1]
    assert result.p == pytest.approx(0.764, abs=0.03)  # P(|X - 52| >= 2) for X ~ Binomial(100, 0.52)


def test_swapping_the_systems_changes_only_the_sign():
    a, b = system(range(30)), system(range(10, 35))
    forward, backward = paired_bootstrap(a, b, REFERENCES), paired_bootstrap(b, a, REFERENCES)
    assert (backward.difference, backward.p) == (-forward.difference, forward.p)
    assert backward.interval == pytest.approx((-forward.interval[1], -forward.interval[0]))


def test_the_seed_fixes_the_result():
    data = system(range(30)), system(range(10, 35)), REFERENCES
    assert paired_bootstrap(*data) == paired_bootstrap(*map(iter, data)) != paired_bootstrap(*data, seed=1)


@pytest.mark.parametrize("metric", METRICS)
def test_the_difference_is_that_of_the_scores(metric):
    a, b, references = ["ушли мэры", "мэр ушёл сам"], ["мэр", None], REFERENCES[:2]
    expected = rouge(a, references, scorer="lemma")[metric] - rouge(b, references, scorer="lemma")[metric]
    result = paired_bootstrap(a, b, references, scorer="lemma", metric=metric)
    assert result.difference == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"), [({"metric": "chrf"}, "'chrf'.*rouge1"), ({"samples": 0}, "samples is 0")]
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(SettingsError, match=message):
        paired_bootstrap(REFERENCES, REFERENCES, REFERENCES, **options)


def test_an_error_says_which_system_is_short():
    with pytest.raises(DataError, match="outputs_b has 99 items"):
        paired_bootstrap(REFERENCES, REFERENCES[1:], REFERENCES)
