#!/usr/bin/python3
"""Does `select: trace` miss an edit that a benchmark executes, and how much does it skip?

Each project is a folder with a mutation.json:

    sources     globs of the files to edit
    build       a shell command that writes only to build/; optional
    benchmarks  for each name, a `run` that prints the same every time, and `paths` if it has any

The truth comes from the programs themselves. One build has a probe in every function, and each
edited build's output is compared with the original's. A run is affected when its output changes
or it enters a function that gained a statement. It is unaffected when the edit is a comment or
lies in a function that it never enters. The rest, a changed number, operator or string with no
visible effect, is counted apart. The exit status is 1 after a miss, or when under 80% of unaffected
runs are skipped.
"""

import argparse
import json
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from mutation_edits import TOKEN_KINDS, Edit, find_functions, make_edit, with_probes

# An edit can make a loop endless. CPU time tells that from a busy machine; the clock cannot.
CPU_SECONDS = 2
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
Output = tuple[int, bytes, bytes]
Record = dict[str, Any]


def run(command: str, folder: Path) -> Output:
    done = subprocess.run(
        command, shell=True, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
    )
    return done.returncode, done.stdout, done.stderr


class Project:
    def __init__(self, folder: Path, work: Path, perfgate: Path) -> None:
        self.folder, self.work, self.perfgate = folder, work, perfgate
        self.manifest = json.loads((folder / "mutation.json").read_text())
        files = sorted(path for glob in self.manifest["sources"] for path in folder.glob(glob))
        self.sources = {str(path.relative_to(folder)): path.read_text() for path in files}
        self.functions = find_functions(self.sources)
        if not self.build("base", self.sources):
            sys.exit(f"{folder} does not build")
        if not self.build("probed", with_probes(self.sources, self.functions)):
            sys.exit(f"{folder} does not build with probes in its functions")
        self.outputs, self.entered = self.run_all("base"), {}
        for name, (status, output, errors) in self.run_all("probed").items():
            if status != 0 or (status, output) != self.outputs[name][:2]:
                sys.exit(f"{folder}: {name} fails, or does not print the same every time")
            self.entered[name] = {int(site) for site in re.findall(rb"site (\d+) ", errors)}
        self.repository = self.write("repository", self.sources)
        for words in ["init", "-q"], ["add", "-A", "-f"], ["commit", "-q", "-m", "base"]:
            subprocess.run(GIT + words, cwd=self.repository, check=True)

    def write(self, name: str, sources: dict[str, str]) -> Path:
        copy = self.work / name
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.folder, copy, ignore=shutil.ignore_patterns(".git", "__pycache__"))
        for file, text in sources.items():
            (copy / file).write_text(text)
        return copy

    def build(self, name: str, sources: dict[str, str]) -> bool:
        copy = self.write(name, sources)
        (copy / "build").mkdir()
        return run(self.manifest.get("build", ":"), copy)[0] == 0

    def run_all(self, name: str) -> dict[str, Output]:
        limit = f"ulimit -t {CPU_SECONDS}; " if name == "candidate" else ""
        return {
            benchmark: run(limit + settings["run"], self.work / name)
            for benchmark, settings in self.manifest["benchmarks"].items()
        }

    def select(self, mode: str) -> dict[str, Record]:
        # Both versions have been built already, each in a folder of its own.
        policy = {
            "version": 1,
            "select": mode,
            "stop_at": {"cpu": f"{CPU_SECONDS}s"},
            "build": f"cp -R {shlex.quote(str(self.work))}/{{arm}}/build .",
            "benchmarks": self.manifest["benchmarks"],
        }
        (self.work / "policy.yml").write_text(json.dumps(policy))
        words = ["select", "--json", "--worktree", "--base", "HEAD", "--policy", "../policy.yml"]
        answer = subprocess.run([self.perfgate, *words], cwd=self.repository, capture_output=True)
        if answer.returncode != 0:
            sys.exit(answer.stderr.decode())
        return {entry["name"]: entry for entry in json.loads(answer.stdout)["benchmarks"]}

    def truth(self, edit: Edit, name: str, outputs: dict[str, Output]) -> str:
        entered = edit.function in self.entered[name]
        if outputs[name][:2] != self.outputs[name][:2] or (edit.kind == "statement" and entered):
            return "affected"
        if edit.kind == "comment" or (edit.function is not None and not entered):
            return "unaffected"
        return "unknown"

    def try_edit(self, chance: random.Random) -> Record:
        edit = make_edit(self.sources, self.functions, chance)
        while not self.build("candidate", {edit.file: edit.text}):
            edit = make_edit(self.sources, self.functions, chance)
        outputs = self.run_all("candidate") if edit.kind in TOKEN_KINDS else self.outputs
        (self.repository / edit.file).write_text(edit.text)
        by_trace, by_paths = self.select("trace"), self.select("paths")
        (self.repository / edit.file).write_text(self.sources[edit.file])
        runs = [
            {
                "benchmark": name,
                "truth": self.truth(edit, name, outputs),
                "trace": by_trace[name]["selected"],
                "paths": by_paths[name]["selected"],
                "entered": edit.function in self.entered[name],
                "reason": by_trace[name]["reason"],
            }
            for name in self.outputs
        ]
        return {"edit": f"{edit.kind} at {edit.file}:{edit.line}", "runs": runs}


def report(records: list[Record]) -> bool:
    def tally(name: str, chosen: list[Record]) -> bool:
        runs = [run for record in chosen for run in record["runs"]]
        affected = [run for run in runs if run["truth"] == "affected"]
        spare = [run for run in runs if run["truth"] == "unaffected"]
        missed = sum(not run["trace"] for run in affected)
        trace, paths = (
            sum(not run[mode] for run in spare) / max(len(spare), 1) for mode in ("trace", "paths")
        )
        unknown = [run["trace"] for run in runs if run["truth"] == "unknown"]
        print(f"{name:14}{len(chosen):6}{len(affected):10}{missed:8}{len(spare):12}"
              f"{trace:15.1%}{paths:15.1%}{len(unknown):9}{unknown.count(False):9}")
        return missed == 0 and trace >= 0.8

    for record in records:
        for run in record["runs"]:
            if run["truth"] == "affected" and not run["trace"]:
                print(f"MISSED in {record['project']}/{run['benchmark']}: {record['edit']}")
    print("project        edits  affected  missed  unaffected  trace skipped  paths skipped"
          "  unknown  skipped")
    for project in dict.fromkeys(record["project"] for record in records):
        tally(project, [record for record in records if record["project"] == project])
    return tally("all", records)


def main() -> int:
    root = Path(__file__).resolve().parents[2]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("projects", nargs="*", type=Path, help="default: fixtures/tracing/*")
    parser.add_argument("--perfgate", type=Path, default=root / "build/perfgate")
    parser.add_argument("--edits", type=int, default=50, help="for each project")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path, help="keeps every answer; a later call goes on from it")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="then stop editing")
    options = parser.parse_args()
    lines = options.log.read_text().splitlines() if options.log and options.log.exists() else []
    records: list[Record] = [json.loads(line) for line in lines]
    deadline = time.monotonic() + options.seconds
    for folder in options.projects or sorted((root / "fixtures/tracing").iterdir()):
        folder = folder.resolve()
        done = sum(record["project"] == folder.name for record in records)
        if done >= options.edits or time.monotonic() > deadline:
            continue
        with tempfile.TemporaryDirectory() as work:
            project = Project(folder, Path(work), options.perfgate.resolve())
            while done < options.edits and time.monotonic() < deadline:
                chance = random.Random(f"{options.seed} {folder.name} {done}")
                records.append({"project": folder.name, **project.try_edit(chance)})
                done += 1
                if options.log:
                    with options.log.open("a") as log:
                        print(json.dumps(records[-1]), file=log)
    return 0 if report(records) else 1


if __name__ == "__main__":
    sys.exit(main())
