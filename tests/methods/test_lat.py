import numpy as np
import pytest

from netsuit.methods import classical
from netsuit.methods.lat import Adjusted, with_lat, with_sampled_lat
from netsuit.network.links import LinkMatrix
from netsuit.numerics.models import Coordinates
from netsuit.numerics.sampling import sample_partners
from netsuit.numerics.scores import stress
from tests.networks import each_form, everything, internet, with_gaps


@pytest.mark.parametrize("seed", range(4))
@each_form
def test_theorem_4_gives_the_exact_fall_in_squared_stress(form, seed):
    hosts = 50
    rtt = internet(hosts, seed)
    # Shrunken, so that every term is positive and no estimate falls back.
    plain = Coordinates(classical.embed(form(rtt), 2).points * 0.7)
    adjusted = with_lat(form(rtt), plain)
    terms, measured = adjusted.terms, np.nan_to_num(rtt)
    assert (terms > 0).all()

    before, after = (((measured - everything(e, hosts)) ** 2).sum() for e in (plain, adjusted))

    assert before - after == pytest.approx(4 * hosts * terms @ terms + 2 * hosts**2 * terms.var())
    assert stress(form(rtt), adjusted) < stress(form(rtt), plain)


def test_a_sum_that_is_not_positive_falls_back():
    adjusted = Adjusted(Coordinates(np.array([[0.0], [4], [20]])), np.array([-3.0, -1, 2]))
    assert list(everything(adjusted, 3)[0, 1:]) == [4, 19]


def test_sampled_terms_are_half_the_mean_error_over_the_sample():
    rtt = with_gaps(internet(30), 0.7)
    plain, sample = (
        classical.embed(LinkMatrix(rtt), 2),
        sample_partners(LinkMatrix(rtt), 8, np.random.default_rng(0)),
    )
    residuals = sample.rtt - np.take_along_axis(everything(plain, 30), sample.targets, axis=1)
    terms = with_sampled_lat(sample, plain).terms
    np.testing.assert_allclose(terms, np.nanmean(residuals, axis=1) / 2)
