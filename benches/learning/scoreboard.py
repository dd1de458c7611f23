"""The regret of the function that `learn` delivers, beside that of warm-started optimisers and an interpolator.

cargo build --release && python benches/learning/scoreboard.py [--seeds N] [AWARD...]

Regret is measured at observations that no method saw. The peers' figures are kept in `target`, as they take most of
the time. Needs numpy, scipy, ioh, nlopt and cma.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import warm_peers
from public_awards import task
from warm_peers import Array

ROOT = Path(__file__).resolve().parents[2]
AWARDS = [f"f{number}" for number in range(1, 25)] + ["f1o6", "f8o4", "arm", "archery"]
BUDGETS = (2000, 20000)
# Smaller regrets count as this, so that no ratio rests on digits that nobody needs.
NEGLIGIBLE = 1e-3


@cache
def exam(name: str) -> tuple[Array, float]:
    """Fresh observations, and the mean of their least losses."""
    low, high = np.array(task(name).observation, float).T
    observations = np.random.default_rng(0).uniform(low, high, (300, len(low)))
    return observations, float(np.mean(list(map(task(name).least_loss, observations))))


def regret(name: str, responses: Array) -> float:
    observations, least = exam(name)
    loss_at = task(name).loss_at
    return float(np.mean([loss_at(observations[k])(responses[k]) for k in range(len(responses))])) - least


def peakflock(*arguments: str, table: str = "") -> str:
    command = [str(ROOT / "target/release/peakflock"), *arguments]
    return subprocess.run(command, input=table, capture_output=True, text=True, check=True).stdout


def ours(name: str, budget: int, seed: int) -> tuple[float, float]:
    """The true regret, and the stated one."""
    settings = {
        "seed": seed,
        "award.command": [sys.executable, str(Path(__file__).with_name("public_awards.py")), name],
        "observation.bounds": task(name).observation,
        "response.bounds": task(name).response,
        "search.budget": budget,
    }
    sets = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    observations = exam(name)[0]
    with tempfile.TemporaryDirectory() as out:
        summary = json.loads(peakflock("learn", *sets, "--in-process", "--json", "--out", out))
        table = "\n".join(",".join(map(str, row)) for row in observations)
        answers = np.loadtxt(io.StringIO(peakflock("respond", out, "-", table=table)), delimiter=",", skiprows=1)
    return regret(name, answers[:, observations.shape[1] :]), summary["regret"]


def best_peer(name: str, budget: int, seeds: int) -> tuple[float, str]:
    """The least median regret of any peer, and whose it is."""
    path = ROOT / "target" / "scoreboard" / f"{name}-{budget}-{seeds}.json"
    if not path.exists():
        medians = {}
        for peer in warm_peers.PEERS:
            functions = (warm_peers.learn(task(name), peer, budget, seed) for seed in range(1, seeds + 1))
            medians[peer] = np.median([regret(name, function(exam(name)[0])) for function in functions])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(medians))
    return min((float(median), str(peer)) for peer, median in json.loads(path.read_text()).items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("awards", nargs="*", default=AWARDS)
    args = parser.parse_args()
    print("| Award |" + "".join(f" `learn`, {budget:,} | Best peer | Ratio |" for budget in BUDGETS))
    print("|---" * (1 + 3 * len(BUDGETS)) + "|")
    ratios = np.ones((len(args.awards), len(BUDGETS)))
    flattering: list[bool] = []
    for row, name in enumerate(args.awards):
        line = f"| {name} |"
        for column, budget in enumerate(BUDGETS):
            true, stated = np.array([ours(name, budget, seed) for seed in range(1, args.seeds + 1)], float).T
            theirs, peer = best_peer(name, budget, args.seeds)
            ratios[row, column] = max(np.median(true), NEGLIGIBLE) / max(theirs, NEGLIGIBLE)
            flattering += list((true > NEGLIGIBLE) & ~(3 * stated >= true))
            line += f" {np.median(true):.2g} | {theirs:.2g}, {peer} | {ratios[row, column]:.2g} |"
        print(line, flush=True)
    # No single win counts for more than tenfold.
    logarithms = np.log(ratios.clip(min=0.1))
    print(f"\nGeometric mean {np.exp(logarithms.mean()):.2f}, by budget {np.exp(logarithms.mean(0)).round(2)}")
    print(f"Worst {ratios.max():.1f}, and {(ratios > 2).sum()} of {ratios.size} over 2")
    print(f"Stated regret under a third of the true one in {sum(flattering)} of {len(flattering)} runs")


if __name__ == "__main__":
    main()
