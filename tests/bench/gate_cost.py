"""Lockstep's noise against solo's, and what perfgate itself costs, each side by side in one run."""

import json
import shutil
import statistics
import subprocess

import rig


def spreads():
    command = [rig.WORKLOAD, "compute", "100"]
    rows = [["control/base spread", "solo", "lockstep", "ratio"]]
    for machine in ("quiet", "noisy"):
        with rig.neighbours(machine == "noisy"):
            solo, lockstep = (
                rig.control_spread(rig.compare(command, command, "--pairing", pairing, "--rounds", "16",
                                               "--max-rounds", "16"))
                for pairing in ("solo", "lockstep"))
        rows.append([machine, f"{solo:.1%}", f"{lockstep:.1%}", f"{lockstep / solo:.2f}"])
    rig.print_table(rows)


def cost_per_run():
    """All of perfgate's time, over the runs that it made, less what the bare command takes."""
    bare, read, spent = [], [], []
    for _ in range(5):
        bare.append(statistics.mean(rig.rotate(["true"], ["true"], 0.4)[0]))
        found = rig.compare(["true"], ["true"], "--pairing", "solo", "--threshold", "100%")
        samples = map(json.loads, (rig.WORK / "run/samples.jsonl").read_text().splitlines())
        spent.append(found["seconds"] / sum(sample["repeats"] for sample in samples))
        read.append(found["metrics"][0]["base"])
    bare, read, spent = (statistics.median(times) * 1e3 for times in (bare, read, spent))
    rig.print_table([["`true`, spawned and waited for", f"{bare:.2f} ms"],
                     ["as perfgate reads it", f"{read:.2f} ms"],
                     ["perfgate's whole time for each run", f"{spent:.2f} ms ({spent - bare:+.2f} ms)"]])


def whole_runs():
    demo = rig.WORK / "demo"
    shutil.rmtree(demo, ignore_errors=True)
    subprocess.run([rig.ROOT / "fixtures/demo/make-repository", demo], check=True)
    with (demo / "README.md").open("a") as readme:
        print("More words.", file=readme)
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    subprocess.run(["git", *identity, "commit", "-qam", "Edit the README"], cwd=demo, check=True)
    docs_only = rig.hyperfine([["env", "-C", str(demo), rig.PERFGATE, "run"]], 30)[0]["median"]
    measured = subprocess.run(["time", "-f", "%M", rig.PERFGATE, "run", "--base", "start", "--candidate", "harmless"],
                              cwd=demo, check=True, capture_output=True, text=True)
    rig.print_table([["a docs-only verdict", f"{docs_only * 1e3:.0f} ms"],
                     ["perfgate's peak memory in the demo", f"{int(measured.stderr.split()[-1]) / 1024:.0f} MiB"]])


if __name__ == "__main__":
    spreads()
    cost_per_run()
    whole_runs()
