"""The suite scorecard: verdicts on real projects, and how long they take.

Each project is a repository with its policy on `main`, and two branches from it: `harmless`, and
`planted`, whose last commit makes one function slower and has the function's name as its subject.
A file `.git/plain-pass` may hold a script that runs the suite once in the harness's own way, and
prints its report. The peer is benchstat's procedure: ten such passes a side, and red where a row is
over 5% worse by its median, and differs by the Mann-Whitney test.
"""

import argparse
import collections
import json
import pathlib
import statistics
import subprocess
import tempfile
import time

import rig
import scorecard

SETTLED = ("ok", "improved", "regressed")
PEER_PASSES = 10


def gate(perfgate, project, branch, *options):
    """The result of one run, with `elapsed` and `builds_seconds` added."""
    with tempfile.TemporaryDirectory() as out:
        command = [perfgate, "run", "--base", "main", "--candidate", branch, "--json", "--out", out]
        began = time.monotonic()
        printed = subprocess.run([*command, *options], cwd=project, capture_output=True, check=False)
    result = json.loads(printed.stdout)
    builds = sum(build["seconds"] for build in result.get("builds", []))
    return dict(result, elapsed=time.monotonic() - began, builds_seconds=builds)


def plain_pass(project, tree):
    """Each row's main value, as a cost."""
    report = subprocess.run(["sh", project.resolve() / ".git/plain-pass"], cwd=tree, capture_output=True, check=True)
    read = subprocess.run([rig.PERFGATE, "read", "--json", "-"], input=report.stdout, capture_output=True, check=True)
    values = {row["name"]: row["metrics"][0] for row in json.loads(read.stdout)["benchmarks"] if row.get("metrics")}
    return {name: 1 / main["value"] if main["better"] == "higher" else main["value"] for name, main in values.items()}


def peer(project, branch):
    """What `gate` gives, as far as benchstat's procedure has it."""
    with tempfile.TemporaryDirectory() as folder:
        trees = [pathlib.Path(folder, side) for side in ("main", branch)]
        costs = collections.defaultdict(lambda: ([], []))
        for tree in trees:
            rig.git(".", "clone", "-q", "--branch", tree.name, project, tree)
            plain_pass(project, tree)
        began = time.monotonic()
        for side in [0, 1] * PEER_PASSES:
            for name, cost in plain_pass(project, trees[side]).items():
                costs[name][side].append(cost)
    red = any(statistics.median(new) > 1.05 * statistics.median(old) and scorecard.mann_whitney(old, new) < 0.05
              for old, new in costs.values())
    return {"verdict": "red" if red else "green", "elapsed": time.monotonic() - began, "builds_seconds": 0}


def share(hits):
    return f"{sum(hits)}/{len(hits)}"


def seconds(results, builds=True):
    times = [result["elapsed"] - (0 if builds else result["builds_seconds"]) for result in results]
    return f"{statistics.median(times):.1f} s" if times else "-"


def largest_slowdown(result):
    mains = [row["metrics"][0] for row in result.get("benchmarks", []) if row.get("metrics")]
    return max(((1 + main["change"]) ** (-1 if main["better"] == "higher" else 1) - 1
                for main in mains if main.get("change") is not None), default=0)


def score(judge, project, harmless, planted):
    def trial(branch):
        result = judge(project, branch)
        print(f"{project.name} {branch}: {result['verdict']}, {largest_slowdown(result):+.1%} at most,"
              f" {seconds([result], builds=False)}", flush=True)
        return result

    function = rig.git(project, "log", "-1", "--format=%s", "planted").strip()
    same = [trial("harmless") for _ in range(harmless)]
    slow = [trial("planted") for _ in range(planted)]
    rows = [row for result in same for row in result.get("benchmarks", []) if row["status"] != "skipped"]
    causes = [[cause["function"] for row in result.get("benchmarks", [])
               for cause in (row.get("explanation") or {}).get("causes", [])[:1]] for result in slow]
    return [
        share([result["verdict"] == "green" for result in same]),
        share([row["status"] in SETTLED for row in rows]),
        seconds(same, builds=False),
        share([result["verdict"] == "red" for result in slow]),
        share([any(function in name for name in names) for names in causes]),
        f"{statistics.median(map(largest_slowdown, slow)):+.1%}" if slow else "-",
        seconds(slow, builds=False),
    ]


def judge_with(perfgate):
    return lambda project, branch: gate(perfgate, project, branch, *(["--all"] if branch == "harmless" else []))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=pathlib.Path)
    parser.add_argument("--harmless", type=int, default=3, help="runs of that branch, with --all")
    parser.add_argument("--planted", type=int, default=20, help="runs of that branch")
    parser.add_argument("--noisy", action="store_true", help="beside a neighbour on each processor")
    parser.add_argument("--beside", metavar="PERFGATE", help="another release, to score once on each branch")
    parser.add_argument("--peer", type=int, default=0, help="verdicts of the peer on each branch")
    options = parser.parse_args()
    judges = [("this", judge_with(rig.PERFGATE), options.harmless, options.planted)]
    judges += [("other", judge_with(options.beside), 1, 1)] if options.beside else []
    judges += [("peer", peer, options.peer, options.peer)] if options.peer else []
    rows = [["project", "", "green", "rows settled", "median", "red", "cause named", "worst row", "median"]]
    with rig.neighbours(options.noisy):
        for project in options.projects:
            rows += [[project.name, name, *score(judge, project, *counts)] for name, judge, *counts in judges]
    rig.print_table(rows)


if __name__ == "__main__":
    main()
