"""Every system replays the same calls. Writes .benchmarks/peers.md and peers.png."""

import random
import shutil
import statistics
import subprocess
import sys
from itertools import accumulate
from pathlib import Path

from benchmarks.conftest import RESULTS
from benchmarks.workload import MILLION, SIZES, entries, label, lookups, players, submits

HERE = Path(__file__).parent
AGORAGAMES = HERE.parent / ".venv-agoragames" / "bin" / "python"
CALLS, SECONDS = 100_000, 2
WORKLOADS = ("submit", "rank", "top100", "around", "mix")


def game(size):
    """80% reads. The nth most active player makes 1/n as many calls as the first."""
    rng = random.Random(size)
    activity = list(accumulate(1 / place for place in range(1, size + 1)))
    keys = rng.choices(players(size), cum_weights=activity, k=CALLS)
    calls = rng.choices(["submit", "rank", "top", "around"], [20, 40, 20, 20], k=CALLS)
    return [
        (call, key, {"top": 10, "around": 5}.get(call) or rng.randrange(size // 10))
        for call, key in zip(calls, keys, strict=True)
    ]


def write_workload(path, size):
    lines = {
        "load": [("submit", *entry) for entry in entries(size)],
        "submit": [("submit", *write) for write in submits(size, CALLS)],
        "rank": [("rank", key, 0) for (key,) in lookups(size, CALLS)],
        "top100": [("top", "-", 100)] * CALLS,
        "around": [("around", key, 5) for (key,) in lookups(size, CALLS)],
        "mix": game(size),
    }
    with path.open("w", encoding="ascii") as file:
        for name, calls in lines.items():
            print(name, *(f"{call} {key} {number}" for call, key, number in calls), file=file)


def commands(path, port):
    """None for a system that is not installed."""

    def replay(system, python=sys.executable):
        return [python, HERE / "replay.py", system, path, SECONDS, port]

    elixir = shutil.which("elixir")
    return {
        **{system: replay(system) for system in ("ours", "bare", "SQLite")},
        "ETS": elixir and [elixir, HERE / "ets.exs", path, SECONDS],
        **{system: replay(system) for system in ("ours on Redis", "plain Redis")},
        "agoragames": replay("agoragames", AGORAGAMES) if AGORAGAMES.exists() else None,
    }


def run(command):
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True)
    lines = map(str.split, output.stdout.splitlines())
    return {name: sorted(int(time) / 1000 for time in times) for name, *times in lines}


def summary(times):
    return statistics.median(times), times[len(times) * 99 // 100], times[-1]


def cell(times):
    return " / ".join(f"{t:,.0f}" if t >= 10 else f"{t:.1f}" for t in summary(times))


def write_table(results):
    rows = [["call", "entries", *results], ["---"] * (2 + len(results))]
    rows += [
        [
            name,
            label(size),
            *(cell(one[size][name]) if one else "not run" for one in results.values()),
        ]
        for name in WORKLOADS
        for size in SIZES
    ]
    (RESULTS / "peers.md").write_text("".join(f"| {' | '.join(row)} |\n" for row in rows))


def draw(results):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 3.8), layout="constrained")
    panels = figure.subplots(1, len(WORKLOADS), sharey=True)
    for panel, name in zip(panels, WORKLOADS, strict=True):
        for system, by_size in results.items():
            if by_size:
                medians = [summary(by_size[size][name])[0] for size in SIZES]
                width = 3 if system.startswith("ours") else 1.2
                panel.loglog(SIZES, medians, "o-", label=system, linewidth=width, markersize=3)
        panel.set_xticks(SIZES, map(label, SIZES))
        panel.set(title=name, xlabel="entries")
        panel.minorticks_off()
        panel.grid(alpha=0.25)
    panels[0].set_ylabel("median µs a call")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=7, frameon=False
    )
    figure.savefig(RESULTS / "peers.png", dpi=100)


def test_peers(target, redis_server, tmp_path):
    path, results = tmp_path / "workload", {}
    for size in SIZES:
        write_workload(path, size)
        for system, command in commands(path, redis_server.port).items():
            results.setdefault(system, {})
            if command:
                results[system][size] = run(command)
                redis_server.client.flushall()
    RESULTS.mkdir(exist_ok=True)
    write_table(results)
    draw(results)
    ours = statistics.fmean(results["ours"][MILLION]["submit"])
    if results["ETS"]:
        ets = statistics.fmean(results["ETS"][MILLION]["submit"])
        target("submit with its rank at 1M / ETS submit", ours, ets, "µs", at_most=1.1)
    else:
        target("submit with its rank at 1M", ours, None, "µs", note="ETS not run: no elixir")
