import multiprocessing
import os
import signal
import traceback
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import peakflock as pf


def award(observation, response, seed):
    return -np.sum((response - np.sin(3 * observation)) ** 2) + np.random.default_rng(seed).normal(0, 1e-3)


def broken(observation, response):
    raise LookupError("mine")


def hopeful(situation):
    return situation.points[np.argmax(situation.mean + (1 + situation.id) * situation.sd)]


def learn(executor, award=award):
    model = pf.learn(award, [(0, 1)] * 2, [(-1, 1)] * 2, budget=1500, seed=2, executor=executor)
    model.save("model.json")
    return Path("model.json").read_text(), model.summary["evaluations"]


def compare(executor, strategy=hopeful, field=None):
    settings = {"swarm.agents": 3, "ticks": 20}
    strategies = {"seek": "seek", "own": strategy}
    table = pf.compare(strategies, 3, executor, field=field, settings=settings, sweep={"radio.loss": [0, 0.5]})
    return table.summary, table.report, table.each_run.to_csv()


@pytest.mark.parametrize(
    "make", [ThreadPoolExecutor, lambda workers: ProcessPoolExecutor(workers, multiprocessing.get_context("fork"))]
)
def test_the_standard_executors_change_nothing(make, log):
    # The jobs run here first, so that a fork has this process's threads to trip over.
    expected = [learn(None), compare(None, field=log), learn_built_in(None)]
    with make(2) as executor:
        assert [learn(executor), compare(executor, field=log), learn_built_in(executor)] == expected
        with pytest.raises(LookupError, match="mine") as raised:
            learn(executor, broken)
    assert 'raise LookupError("mine")' in "".join(traceback.format_exception(raised.value))


def learn_built_in(executor):
    return pf.learn("a1", budget=500, executor=executor).samples.to_csv()


class Counting(Executor):
    def __init__(self):
        self.pool = ThreadPoolExecutor(1)
        self.tasks = 0

    def submit(self, *arguments):
        self.tasks += 1
        return self.pool.submit(*arguments)


def test_each_run_is_one_task_and_paths_lead_from_the_callers_folder(log):
    counting = Counting()
    log.to_csv("field.csv", index=False)
    with ProcessPoolExecutor(1, initializer=os.chdir, initargs=["/"]) as elsewhere:
        assert compare(elsewhere, field="field.csv") == compare(counting, field="field.csv")
    assert counting.tasks == 12


def tallied(function, tally, fatal_call):
    """The function, which notes each call's process in a file, and kills the first process to reach `fatal_call`."""

    def noted(*arguments, seed=None):
        with open(tally, "a") as file:
            file.write(f"{os.getpid():9}\n")
            is_due = file.tell() >= 10 * fatal_call
        if is_due:
            try:
                os.mkdir(f"{tally}.killed")
            except FileExistsError:
                pass
            else:
                os.kill(os.getpid(), signal.SIGKILL)
        return function(*arguments) if seed is None else function(*arguments, seed)

    return noted


@pytest.mark.parametrize(("job", "function"), [(learn, award), (compare, hopeful)])
def test_dask_loses_a_worker_half_way_and_changes_nothing(job, function, tmp_path):
    expected = job(None, tallied(function, tmp_path / "here", np.inf))
    calls = len(pd.read_csv("here", header=None))
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        first = set(client.run(os.getpid).values())
        assert job(client.get_executor(), tallied(function, tmp_path / "there", calls // 2)) == expected
        assert len(first - set(client.run(os.getpid).values())) == 1
    processes = pd.read_csv("there", header=None)[0]
    assert first <= set(processes) and os.getpid() not in set(processes)
    assert len(processes) > calls
