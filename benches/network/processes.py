"""What it costs to run agents as processes. Usage: python3 benches/network/processes.py [PATH_TO_PEAKFLOCK]

Linux only, since the field-server's own CPU time and each agent's memory are read from /proc. Needs `pgrep`.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAM = sys.argv[1] if len(sys.argv) > 1 else "target/release/peakflock"
REPEATS = 7


@dataclass
class Cost:
    wall: float
    cpu: float
    server_cpu: float
    agent_megabytes: float
    digest: str
    resent: int
    broadcasts_heard: int


def largest_child_megabytes(parent: int) -> float:
    peak = 0
    try:
        for child in subprocess.run(
            ["pgrep", "-P", str(parent)], capture_output=True, text=True, check=False
        ).stdout.split():
            status = Path(f"/proc/{child}/status").read_text()
            if "peakflock\0agent" in Path(f"/proc/{child}/cmdline").read_text():
                peak = max(peak, int(status.split("VmHWM:")[1].split()[0]))
    except (OSError, IndexError):
        pass  # The children are ending.
    return peak / 1000


def run(*flags: str, watch_memory: bool = False) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        command = [PROGRAM, "run", "--out", out, *flags]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        megabytes, ended = 0.0, os.WEXITED | os.WNOWAIT
        while watch_memory and not os.waitid(os.P_PID, process.pid, ended | os.WNOHANG):
            megabytes = max(megabytes, largest_child_megabytes(process.pid))
            time.sleep(max(0.1, (time.perf_counter() - started) / 20))
        os.waitid(os.P_PID, process.pid, ended)
        wall = time.perf_counter() - started
        # Not reaped yet, so its own time and its children's can still be told apart.
        fields = Path(f"/proc/{process.pid}/stat").read_text().split()
        seconds = [int(field) / os.sysconf("SC_CLK_TCK") for field in fields[13:17]]
        if process.wait() != 0:
            sys.exit(f"failed: {' '.join(command)}")
        summary = json.loads((Path(out) / "summary.json").read_text())
    resent = (summary.get("transport") or {}).get("resent", 0)
    return Cost(
        wall, sum(seconds), sum(seconds[:2]), megabytes, summary["digest"], resent, summary["radio"]["delivered"]
    )


def overhead() -> bool:
    pairs = [(run(), run("--in-process")) for _ in range(REPEATS)]
    ticks = 300
    added = statistics.median(apart.wall - together.wall for apart, together in pairs) / ticks * 1000
    apart, together = (statistics.median(pair[side].wall for pair in pairs) for side in (0, 1))
    megabytes = run(watch_memory=True).agent_megabytes
    print(f"9 agents, {ticks} ticks: {apart:.2f} s as processes, {together:.2f} s in one")
    print(f"  processes add {added:.2f} ms a tick, start-up included (target: 0.3)")
    added_cpu = statistics.median(apart.cpu - together.cpu for apart, together in pairs) / ticks * 1000
    print(f"  and {added_cpu:.2f} ms of CPU time a tick, over all cores")
    print(f"  largest agent: {megabytes:.1f} MB resident (target: 20)")
    return added <= 0.3 and 0 < megabytes < 20 and all(a.digest == b.digest for a, b in pairs)


def scale(agents: int, ticks: int) -> bool:
    # The region grows with the swarm. All set off from its centre, so each of a larger swarm hears more.
    side = 100 * math.sqrt(agents / 9)
    settings = [
        f"swarm.agents={agents}",
        f"ticks={ticks}",
        f"region.bounds=[0,0,{side},{side}]",
        f"swarm.start=[{side / 2},{side / 2}]",
        "swarm.range=25",
        "swarm.max_speed=2",
    ]
    flags = [word for setting in settings for word in ("--set", setting)]
    apart, together = run(*flags, watch_memory=True), run(*flags, "--in-process")
    each = 1e6 / (agents * ticks)
    print(f"{agents} agents, {ticks} ticks: {apart.wall:.2f} s as processes, {together.wall:.2f} s in one")
    print(f"  CPU per agent tick: {apart.cpu * each:.0f} us, against {together.cpu * each:.0f} us in one")
    print(f"  of which the field-server: {apart.server_cpu * each:.0f} us, with {apart.resent} datagrams resent")
    print(f"  broadcasts that an agent hears in a tick: {apart.broadcasts_heard / (agents * ticks):.0f}")
    print(f"  largest agent: {apart.agent_megabytes:.1f} MB resident")
    print(f"  same digest: {apart.digest == together.digest}")
    return apart.digest == together.digest


if __name__ == "__main__":
    met = [overhead(), *(scale(agents, 50) for agents in (50, 200, 1000))]
    sys.exit(0 if all(met) else 1)
