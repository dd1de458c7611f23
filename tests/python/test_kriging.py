import multiprocessing
import pickle

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import peakflock as pf


@parametrize_with_checks([pf.Kriging()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_predicts_what_map_does(log, command):
    log.to_csv("log.csv", index=False)
    points = log[["y", "x"]].set_axis(["x", "y"], axis=1)
    points.to_csv("at.csv", index=False)
    expected = command("map log.csv --at at.csv")["at"]
    fitted = pickle.loads(pickle.dumps(pf.Kriging().fit(log[["x", "y"]], log.chl)))
    mean, sd = fitted.predict(points, return_std=True)
    assert mean.tolist() == [row["mean"] for row in expected]
    np.testing.assert_allclose(sd**2, [row["variance"] for row in expected])


def test_a_line_and_a_covariate(log):
    along = np.linspace(0, 6, 50)[:, None]
    np.testing.assert_allclose(pf.Kriging().fit(along, np.sin(along[:, 0])).predict([[2.0]]), np.sin(2), atol=0.01)
    depth = np.random.default_rng(0).normal(0, 10, 200)
    fitted = pf.Kriging().fit(np.column_stack([log.x, log.y, depth]), log.chl + 3 * depth)
    np.testing.assert_allclose(fitted.predict([[30, 60, 0], [30, 60, 1]]), [1, 4], atol=0.1)
    with pytest.raises(ValueError, match="noise_sd"):
        pf.Kriging(noise_sd=-1).fit(along, along[:, 0])


def test_a_few_places_are_answered_alike_in_a_forked_process():
    places = np.random.default_rng(0).uniform(size=(2000, 2))
    fitted = pf.Kriging().fit(places, places.sum(1))
    few = fitted.predict(places[:64])
    assert few == pytest.approx(fitted.predict(places)[:64])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fitted.predict, (places[:64],)).get(60) == pytest.approx(few)
