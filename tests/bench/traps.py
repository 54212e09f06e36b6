"""Programs that fool plain lockstep, and what `pairing: auto` makes of each."""

import argparse
import collections

import rig


def work(*words):
    return [rig.WORKLOAD, *map(str, words)]


def shell(script):
    return ["sh", "-c", script.replace("WORK", f"'{rig.WORKLOAD}'")]


# A name, the base, the candidate, and the right verdict.
TRAPS = [
    ("an added 25 ms sleep", work("compute", 90), work("compute", 90, 25), "red"),
    ("a sleep of 9% in 20 naps", work("naps", 90), work("naps", 90, 8), "red"),
    ("a longer sleep", work("compute", 30, 40), work("compute", 30, 60), "red"),
    ("two threads cut to one", work("threads", 50, 2), work("threads", 50, 1), "red"),
    ("two threads kept on one core", work("threads", 50, 2), ["taskset", "-c", "0", *work("threads", 50, 2)], "red"),
    ("one thread made two", work("threads", 50, 1), work("threads", 50, 2), "green"),
    ("a larger cache footprint", work("footprint", 40, 500), work("footprint", 40, 700), "red"),
    ("a footprint near the threshold", work("footprint", 40, 500), work("footprint", 40, 640), "red"),
    ("the same cache footprint", work("footprint", 40, 700), work("footprint", 40, 700), "green"),
    ("a child's own group, equal work", work("escape", 60, 1), work("escape", 60, 0), "green"),
    ("a child's own group, more work", work("escape", 60, 0), work("escape", 80, 1), "red"),
    ("epoll_wait that a stop interrupts", work("epoll", 40, 20), work("epoll", 40, 20), "green"),
    ("a time-out inside the program", work("timeout", 70, 200), work("timeout", 70, 200), "green"),
    ("a lock that fails", work("lock", 60), work("lock", 60), "green"),
    ("a lock that blocks, more work", work("lock", 60, 1), work("lock", 80, 1), "red"),
    ("working until a time, +3%", work("until", 100), work("until", 103), "green"),
    ("working until a time, +10%", work("until", 100), work("until", 110), "red"),
    ("a timer beside the work", work("timer", 70, 0), work("timer", 70, 120), "red"),
    ("more work under a longer timer", work("timer", 50, 120), work("timer", 60, 120), "green"),
    ("a sleep in the background", shell("sleep 0 & WORK compute 70; wait"),
     shell("sleep 0.12 & WORK compute 70; wait"), "red"),
    ("many vforks", work("spawn", 80), work("spawn", 80), "green"),
    ("more vforks", work("spawn", 80), work("spawn", 100), "red"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--noisy", action="store_true", help="beside bursty neighbours")
    parser.add_argument("--only", default="", help="the traps whose name holds this")
    options = parser.parse_args()
    right = collections.Counter()
    for name, base, candidate, verdict in TRAPS * options.repeats:
        if options.only in name:
            with rig.neighbours(options.noisy):
                found = rig.compare(base, candidate)
            right[found["verdict"] == verdict] += 1
            change = found["metrics"][0]["change"] if found["metrics"] else float("nan")
            print(f"{'right' if found['verdict'] == verdict else 'WRONG'}  {name:34} {found['status']:12}"
                  f" {change:+7.1%} {found['elapsed']:5.1f} s  {found['pairing']}: {found['pairing_reason']}",
                  flush=True)
    print(f"{right[True]} right, {right[False]} wrong")


if __name__ == "__main__":
    main()
