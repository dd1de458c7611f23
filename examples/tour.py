"""A tour of the Python package: map a log, rehearse on that map, try a strategy, and learn a response."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import peakflock as pf

Array = NDArray[np.float64]


def survey() -> pd.DataFrame:
    """Made-up readings of a bloom, whose top is at 10.007° E, 60.003° N."""
    random = np.random.default_rng(1)
    east, north = random.uniform(0, 1, (2, 400))
    chl = 2 + 20 * np.exp(-((east - 0.7) ** 2 + (north - 0.6) ** 2) / 0.03) + random.normal(0, 0.3, 400)
    return pd.DataFrame({"lon": 10 + east / 100, "lat": 60 + north / 200, "chl": chl})


def strips(situation: pf.Situation) -> Array | None:
    """Goes where the field could be highest, within this agent's own strip of the region."""
    west, _, east, _ = situation.bounds
    strip = (situation.points[:, 0] - west) / (east - west) * situation.agents // 1
    mine = (strip == situation.id) & situation.reachable
    hope = situation.mean + 3 * situation.sd
    return np.asarray(situation.points[mine][hope[mine].argmax()]) if mine.any() else None


def throw(slope: Array, angle: Array) -> float:
    """How far up a slope a throw at this angle carries."""
    return float(np.cos(angle[0]) * np.sin(angle[0] - slope[0]))


def main() -> None:
    log = survey()
    found = pf.map(log, variable="chl")
    print("The log's peak:", found.summary["estimate"])

    field = found.to_xarray()["mean"]
    settings = {"swarm.agents": 4, "ticks": 80, "radio.loss": 0.3}
    flown = pf.run(field=field, seed=3, settings=settings)
    print("The swarm's:", flown.summary["estimate"])
    print(flown.tracks[["tick", "agent", "lon", "lat", "reading"]].tail(4))

    with ProcessPoolExecutor(2) as executor:
        table = pf.compare(["seek", strips], seeds=4, executor=executor, field=field, settings=settings)
    print(table[["strategy", "found", "ticks_to_peak", "mean_regret"]])

    kriging = pf.Kriging().fit(log[["lon", "lat"]].to_numpy() * [55_800, 111_400], log["chl"])
    print("Mean and sd at the top:", *kriging.predict([[10.007 * 55_800, 60.003 * 111_400]], return_std=True))

    model = pf.learn(throw, {"slope": (0, 0.6)}, {"angle": (0, 1.5)}, budget=500, seed=1)
    print(model(pd.DataFrame({"slope": [0.0, 0.25, 0.5]})))


if __name__ == "__main__":
    main()
