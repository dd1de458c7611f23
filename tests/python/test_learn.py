import json
import pickle
import shutil
import sys
import traceback
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import peakflock as pf

PROGRAM = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    (slope,) = asked["observation"]
    awards = [-abs(angle - slope / 2) + asked["seed"] % 7 / 1e6 for (angle,) in asked["responses"]]
    print(json.dumps({"awards": awards}), flush=True)
"""


def throw(slope, angle):
    """The best angle is half way between the slope and straight up."""
    return np.cos(angle) * np.sin(angle - slope)


@pytest.fixture(scope="module")
def model():
    return pf.learn(throw, {"slope": (0, 0.6)}, {"angle": (0, 1.5)}, budget=500, seed=1)


def test_a_function_gives_the_model_that_a_program_gives_the_command(command):
    Path("award.py").write_text(PROGRAM)
    Path("problem.toml").write_text(
        f"award.command = {json.dumps([sys.executable, 'award.py'])}\n"
        "observation.bounds = [[0, 1]]\nresponse.bounds = [[-1, 1]]"
    )
    summary = command("learn problem.toml --in-process --seed 4 --set search.budget=400")
    ours = pf.learn(lambda o, r, seed: -abs(r[0] - o[0] / 2) + seed % 7 / 1e6, [(0, 1)], [(-1, 1)], 400, 4)
    ours.save("model.json")
    assert Path("model.json").read_text() == Path("cli/model.json").read_text()
    assert ours.summary | {"seconds": 0} == summary | {"seconds": 0}
    pd.testing.assert_frame_equal(ours.samples, pd.read_csv("cli/samples.csv"))
    assert pf.load("cli")(0.3) == ours(0.3)


def test_a_model_answers_in_the_shape_that_it_is_asked(model):
    slopes = np.linspace(0, 0.6, 6000)
    np.testing.assert_allclose(model(slopes), np.pi / 4 + slopes[:, None] / 2, atol=1e-3)
    assert model(slopes)[4000] == model(slopes[4000]) == model([slopes[4000]])
    assert model(slopes.reshape(2, -1, 1)).shape == (2, 3000, 1)
    assert model(np.empty((0, 1))).shape == (0, 1)
    table = model(pd.DataFrame({"other": "x", "slope": [0, None, 9]}, index=list("abc")))
    expected = pd.DataFrame({"angle": [np.pi / 4, np.nan, np.pi / 4 + 0.3]}, index=list("abc"))
    pd.testing.assert_frame_equal(table, expected, atol=1e-3)
    with pytest.raises(pf.BadInput, match="takes the columns"):
        model(pd.DataFrame({"wind": [1]}))


def test_a_model_pickles_and_is_stored(model):
    model.save("model.json")
    for copy in [pickle.loads(pickle.dumps(model)), pf.load("model.json")]:
        assert (copy.response_names, copy(0.2)) == (["angle"], model(0.2))
    assert "Learnt response" in model._repr_html_()
    with pytest.raises(pf.BadInput, match="missing.json"):
        pf.load("missing.json")


def test_observations_may_be_a_frame_and_an_award_may_decline():
    points = pd.DataFrame({"mass": [1, 2, 3, None], "wind": [0.0, 1.0, 0.5, 1.0]})
    settings = {"observation.points": points, "award.minimise": True}
    learnt = pf.learn(lambda o, r: None if r[0] > 5 else (r[0] - o.sum()) ** 2, None, (0, 6), 600, settings=settings)
    np.testing.assert_allclose(learnt.samples[["mass", "r1"]], [[1, 1], [2, 3], [3, 3.5]], atol=1e-3)
    with pytest.raises(pf.BadInput, match="takes mass, wind"):
        learnt(np.zeros((4, 3)))


def test_an_awards_exception_keeps_its_traceback():
    def broken(observation, response):
        return 1 / 0

    with pytest.raises(ZeroDivisionError) as raised:
        pf.learn(broken, [(0, 1)], [(0, 1)])
    assert traceback.extract_tb(raised.tb)[-1].line == "return 1 / 0"
    for wrong in ["high", np.zeros(2)]:
        with pytest.raises(TypeError, match="must return one number"):
            pf.learn(lambda o, r, wrong=wrong: wrong, [(0, 1)], [(0, 1)])
    with pytest.raises(pf.Failed, match="could not be evaluated"):
        pf.learn(lambda o, r: np.nan, [(0, 1)], [(0, 1)], 200)
    with pytest.raises(pf.BadInput, match="response_bounds: response.bounds"):
        pf.learn(throw, [(0, 1)], [(1, 0)])


def test_a_search_that_broke_off_resumes_only_with_its_own_award(model):
    calls = []

    def flaky(slope, angle):
        calls.append(1)
        if len(calls) == 100:
            raise ConnectionError
        return throw(slope, angle)

    problem = ({"slope": (0, 0.6)}, {"angle": (0, 1.5)}, 500, 1)
    with pytest.raises(ConnectionError):
        pf.learn(flaky, *problem, out="out")
    with pytest.raises(pf.BadInput, match="cannot resume"):
        pf.learn(throw, *problem, out="out")
    shutil.copytree("out", "copy")
    assert pf.learn(throw, *problem, out="copy", same_award=True).summary["resumed"]
    assert pf.learn(flaky, *problem, out="out").samples.equals(model.samples)
    assert len(calls) < model.summary["evaluations"] + 50
