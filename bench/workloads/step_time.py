"""Compares the step time that unstall reports with the program's own, untraced.

python3 -m bench.workloads.step_time record FOLDER [NAME...]    needs a GPU
python3 -m bench.workloads.step_time score FOLDER

The programs are those in steps/, which need PyTorch, Transformers, Lightning, JAX and CuPy in this
Python, and the loops of bench/overhead/loops.cu. FOLDER keeps the recordings and each program's own
times, so a changed analysis can be scored again with no GPU.
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path

from bench.subject.programs import BUILD, UNSTALL
from bench.workloads.workers import STEPS, Worker, finish, python_program, take_turns

LOOPS = BUILD / "bench" / "overhead-loops"
COPIES = 2
ROUNDS = 5
STEPS_IN_TURN = 30

# For each program: the usual step of each untraced process, and of each recorded one.
Times = dict[str, dict[str, list[float]]]


def recording(folder: Path, name: str, copy: int) -> Path:
    return folder / f"{name}-{copy}.unstall"


def prefixes(folder: Path, name: str) -> list[tuple[str, list[str]]]:
    runs: list[tuple[str, list[str]]] = []
    for copy in range(COPIES):
        record = [str(UNSTALL), "record", "-o", str(recording(folder, name, copy))]
        runs += [("untraced", []), ("recorded", record)]
    return runs


def note(times: Times, name: str, kind: str, step_ns: float) -> None:
    times.setdefault(name, {}).setdefault(kind, []).append(step_ns)


def record(folder: Path, chosen: list[str]) -> None:
    programs = sorted(path.stem for path in STEPS.glob("*.py") if path.stem != "turns")
    loops = subprocess.check_output([LOOPS], text=True).split()
    if unknown := set(chosen) - {*programs, *loops}:
        raise SystemExit(f"No program is named {' or '.join(sorted(unknown))}.")
    folder.mkdir(parents=True)
    runs = [(name, *run) for name in chosen or programs + loops for run in prefixes(folder, name)]
    times: Times = {}
    in_python = [run for run in runs if run[0] in programs]
    workers = [Worker([*prefix, *python_program(name)]) for name, _, prefix in in_python]
    for worker in workers:
        worker.settle()
    turns = take_turns(workers, ROUNDS, STEPS_IN_TURN)
    finish(workers)
    for (name, kind, _), steps in zip(in_python, turns, strict=True):
        note(times, name, kind, statistics.median(steps))
    for name, kind, prefix in runs:
        if name in loops:
            note(times, name, kind, float(subprocess.check_output([*prefix, LOOPS, name])))
    (folder / "times.json").write_text(json.dumps(times))


def reported_ns(path: Path, own_ns: float) -> float:
    """Where a turn repeats one call, unstall takes that call as the step, so it is scaled up."""
    steady = json.loads(subprocess.check_output([UNSTALL, "report", "--json", path]))["steady"]
    if not steady["steps"]:
        return float("nan")
    steps_in_turn = own_ns / steady["recorded_step_ns"]
    return float(steady["step_ns"] * (steps_in_turn if steps_in_turn >= 2 else 1))


def score(folder: Path) -> None:
    times: Times = json.loads((folder / "times.json").read_text())
    print("| Program | Untraced step | Untraced runs differ by | Recording adds | Errors |")
    print("|---|--:|--:|--:|--:|")
    for name, own in times.items():
        untraced = statistics.mean(own["untraced"])
        added = statistics.mean(own["recorded"]) / untraced - 1
        copies = enumerate(own["recorded"])
        reported = [reported_ns(recording(folder, name, copy), ns) for copy, ns in copies]
        errors = ", ".join(f"{step / untraced - 1:+.1%}" for step in reported)
        spread = max(own["untraced"]) / min(own["untraced"]) - 1
        print(f"| `{name}` | {untraced / 1e3:,.1f} µs | {spread:.0%} | {added:.0%} | {errors} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="name")
    options = parser.parse_args()
    if options.action == "record":
        record(options.folder, options.names)
    else:
        score(options.folder)


if __name__ == "__main__":
    main()
