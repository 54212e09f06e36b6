"""Wrong verdicts for the time spent: perfgate against three plain rules, on known changes.

In each trial perfgate goes first, and every peer then gets the time that it took. Trials are
appended to a log and a second call goes on from there, so a long scorecard can be taken in pieces.
"""

import argparse
import collections
import functools
import json
import math
import pathlib
import statistics
import sys
import time

import rig

THRESHOLD = 0.05
CHANGES = [0, 0.03, 0.08, 0.24]
MACHINES = ["quiet", "noisy"]
TOOLS = ["perfgate", "hyperfine", "rotating median", "rotating Mann-Whitney"]

Workload = collections.namedtuple("Workload", "amount command single_cpu")
WORKLOADS = {
    "native": Workload(80, lambda n: [rig.WORKLOAD, "compute", n], True),
    "python": Workload(150, lambda n: [sys.executable, str(rig.ROOT / "fixtures/workloads/words.py"), n], True),
    "memory": Workload(15, lambda n: [rig.WORKLOAD, "memory", n], False),
    "jvm": Workload(400, lambda n: ["java", "-cp", str(rig.BUILD / "fixtures/workloads"), "Words", n], False),
    "pipeline": Workload(120, lambda n: ["sh", "-c", f"'{rig.WORKLOAD}' lines {n} | gzip -1 | wc -c"], False),
    "threads": Workload(50, lambda n: [rig.WORKLOAD, "threads", n, "2"], False),
    "fsync": Workload(250, lambda n: [rig.WORKLOAD, "fsync", n], False),
    "3ms": Workload(2, lambda n: [rig.WORKLOAD, "compute", n], False),
}


def command(name, factor):
    return WORKLOADS[name].command(f"{WORKLOADS[name].amount * factor:012.5f}")


def measure_slope(name):
    """What doubling the work adds to the time. Start-up makes it less than 100%."""
    return rig.paired_ratio(command(name, 1), command(name, 2), 5) - 1


@functools.cache
def rank_sum_ways(first, second, wins):
    if wins < 0:
        return 0
    if not first or not second:
        return int(wins == 0)
    return rank_sum_ways(first - 1, second, wins - second) + rank_sum_ways(first, second - 1, wins)


def mann_whitney(base, candidate):
    """The two-sided p-value: exact for small samples, as benchstat's is."""
    count = len(base)
    wins = sum(c > b for b in base for c in candidate)
    wins = min(wins, count * count - wins)
    if count <= 20:
        return 2 * sum(rank_sum_ways(count, count, w) for w in range(wins + 1)) / math.comb(2 * count, count)
    deviation = math.sqrt(count * count * (2 * count + 1) / 12)
    return math.erfc((count * count / 2 - wins - 0.5) / deviation / math.sqrt(2))


def judge_by_peers(base, candidate, ours):
    seconds = ours["elapsed"]
    began = time.monotonic()
    times = rig.rotate(base, candidate, seconds)
    rotating_seconds = time.monotonic() - began
    slower = statistics.median(times[1]) > statistics.median(times[0]) * (1 + THRESHOLD)
    began = time.monotonic()
    medians = [result["median"] for result in rig.hyperfine([base, candidate], len(times[0]))]
    return {
        "hyperfine": ["red" if medians[1] > medians[0] * (1 + THRESHOLD) else "green", time.monotonic() - began],
        "rotating median": ["red" if slower else "green", rotating_seconds],
        "rotating Mann-Whitney": ["red" if slower and mann_whitney(*times) < 0.05 else "green", rotating_seconds],
    }


def run_trial(name, change, machine, slope, with_peers):
    base, candidate = command(name, 1), command(name, 1 + change / slope)
    with rig.neighbours(machine == "noisy"):
        ours = rig.compare(base, candidate)
        answer = "inconclusive" if ours["status"] == "inconclusive" else ours["verdict"]
        verdicts = {"perfgate": [answer, ours["elapsed"]]}
        if with_peers:
            verdicts.update(judge_by_peers(base, candidate, ours))
    metric = ours["metrics"][0]
    print(f"{name:9}{machine:6}{change:+5.0%} read {metric['change']:+6.1%} of {metric['base'] * 1e3:4.0f} ms,"
          f" spread {rig.control_spread(ours):5.1%}, {ours['rounds']:2} rounds, {ours['elapsed']:4.1f} s:"
          f" {' '.join(verdict for verdict, _ in verdicts.values())}; {ours['pairing_reason']}", file=sys.stderr)
    return {"workload": name, "change": change, "machine": machine, "slope": slope,
            "read": metric["change"], "run": metric["base"], "verdicts": verdicts}


def is_wrong(trial, tool):
    return (trial["verdicts"][tool][0] == "red") != (trial["change"] > THRESHOLD)


def share(trials, test):
    return f"{sum(map(test, trials))}/{len(trials)}"


def print_group(title, trials):
    rows = [[title, "red at 0", "red at +3%", "missed +8%", "missed +24%", "wrong", "inconclusive", "s/verdict"]]
    for tool in TOOLS:
        judged = [trial for trial in trials if tool in trial["verdicts"]]
        wrong = functools.partial(is_wrong, tool=tool)
        if judged:
            rows.append([tool, *(share([t for t in judged if t["change"] == change], wrong) for change in CHANGES),
                         share(judged, wrong), sum(t["verdicts"][tool][0] == "inconclusive" for t in judged),
                         f"{statistics.mean(t['verdicts'][tool][1] for t in judged):.1f}"])
    rig.print_table(rows)


def print_scorecard(trials):
    print_group("all workloads", trials)
    print_group("single-threaded, CPU-bound", [t for t in trials if WORKLOADS[t["workload"]].single_cpu])
    print_group("the others", [t for t in trials if not WORKLOADS[t["workload"]].single_cpu])
    rows = [["wrong verdicts", "machine", *TOOLS, "perfgate's s/verdict", "unchanged (median s)"]]
    for name in WORKLOADS:
        for machine in MACHINES:
            cell = [t for t in trials if (t["workload"], t["machine"]) == (name, machine)]
            unchanged = [t["verdicts"]["perfgate"][1] for t in cell if not t["change"]]
            if cell:
                rows.append([name, machine,
                             *(share([t for t in cell if tool in t["verdicts"]], functools.partial(is_wrong, tool=tool))
                               for tool in TOOLS),
                             f"{statistics.mean(t['verdicts']['perfgate'][1] for t in cell):.1f}",
                             f"{statistics.median(unchanged):.1f}" if unchanged else "-"])
    rig.print_table(rows)


def print_close_calls(trials):
    """The time of a verdict near the threshold, against that of 22 runs a side."""
    rows = [["at +3% and +8%", "s/verdict", "22 runs a side", "ratio"]]
    close = [t for t in trials if 0 < t["change"] < 2 * THRESHOLD]
    for name in [*WORKLOADS, "all"]:
        own = [t for t in close if name in (t["workload"], "all")]
        if own:
            ours = statistics.mean(t["verdicts"]["perfgate"][1] for t in own)
            peers = statistics.mean(22 * t["run"] * (2 + t["change"]) for t in own)
            rows.append([name, f"{ours:.1f}", f"{peers:.1f}", f"{ours / peers:.2f}"])
    rig.print_table(rows)


def plan_trials(options):
    """Each pass has every workload and change once, and the next has them on the other machine.

    Changes and machines are mixed from the start, so that a pass that is cut short has some of each.
    """
    for number in range(options.passes):
        for place in range(len(options.changes)):
            for name in options.workloads:
                row = list(WORKLOADS).index(name)
                yield (name, options.changes[(place + row) % len(options.changes)],
                       options.machines[(number + place + row // 4) % len(options.machines)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=8, help="32 trials each")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--changes", nargs="+", type=float, default=CHANGES)
    parser.add_argument("--machines", nargs="+", choices=MACHINES, default=MACHINES)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--log", type=pathlib.Path, help="keep the trials here, and go on from those it has")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no trial after this long")
    options = parser.parse_args()

    logged = options.log.read_text().splitlines() if options.log and options.log.exists() else []
    trials = [json.loads(line) for line in logged]
    slopes = {trial["workload"]: trial["slope"] for trial in trials}
    done = collections.Counter((t["workload"], t["change"], t["machine"]) for t in trials)
    end = time.monotonic() + options.seconds
    for name, change, machine in plan_trials(options):
        done[name, change, machine] -= 1
        if done[name, change, machine] >= 0 or time.monotonic() > end:
            continue
        if name not in slopes:
            slopes[name] = measure_slope(name)
        trials.append(run_trial(name, change, machine, slopes[name], not options.no_peers))
        if options.log:
            with options.log.open("a") as log:
                print(json.dumps(trials[-1]), file=log)
    print_scorecard(trials)
    print_close_calls(trials)


if __name__ == "__main__":
    main()
