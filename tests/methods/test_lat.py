import numpy as np
import pytest

from netsuit.methods import classical
from netsuit.methods.lat import Adjusted, with_lat, with_sampled_lat
from netsuit.numerics.models import Coordinates
from netsuit.numerics.sampling import sample_partners
from netsuit.numerics.scores import stress
from tests.networks import everything, internet, with_gaps


@pytest.mark.parametrize("seed", range(4))
def test_theorem_4_gives_the_exact_fall_in_squared_stress(seed):
    hosts = 50
    rtt = internet(hosts, seed)
    # Shrunken, so that every term is positive and no estimate falls back.
    plain = Coordinates(classical.embed(rtt, 2).points * 0.7)
    adjusted = with_lat(rtt, plain)
    terms, measured = adjusted.terms, np.nan_to_num(rtt)
    assert (terms > 0).all()

    before, after = (((measured - everything(e, hosts)) ** 2).sum() for e in (plain, adjusted))

    assert before - after == pytest.approx(4 * hosts * terms @ terms + 2 * hosts**2 * terms.var())
    assert stress(rtt, adjusted) < stress(rtt, plain)


def test_a_sum_that_is_not_positive_falls_back():
    adjusted = Adjusted(Coordinates(np.array([[0.0], [4], [20]])), np.array([-3.0, -1, 2]))
    assert list(everything(adjusted, 3)[0, 1:]) == [4, 19]


def test_sampled_terms_are_half_the_mean_error_over_the_sample():
    rtt = with_gaps(internet(30), 0.7)
    plain, sample = classical.embed(rtt, 2), sample_partners(rtt, 8, np.random.default_rng(0))
    residuals = np.take_along_axis(rtt - everything(plain, 30), sample, axis=1)
    terms = with_sampled_lat(rtt, plain, sample).terms
    np.testing.assert_allclose(terms, np.nanmean(residuals, axis=1) / 2)
