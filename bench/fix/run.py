"""Puts each command of a list through `unstall fix --trial`, and prints a table of every result.

    python3 -m bench.fix.run bench/fix/opencl.txt

The list has one shell command a line. Blank lines and those that start with # are skipped. To
compare only part of a program's output, pipe it through a filter.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.subject.programs import UNSTALL

SHELL = ["bash", "-o", "pipefail", "-c"]


@dataclass
class Result:
    row: str
    is_same: bool = False
    speed_up: float | None = None
    is_automatic: bool = False


def unstall(*words: str) -> subprocess.CompletedProcess[str]:
    """Standard error is left to the progress bar."""
    return subprocess.run(
        [UNSTALL, *words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False
    )


def automatic_remedies(command: str, recording: str) -> list[str]:
    """Each with the saving that the report predicts for its cure."""
    subprocess.run(
        [UNSTALL, "record", "-o", recording, *SHELL, command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=False,
    )
    report = unstall("report", "--json", recording)
    remedies = json.loads(report.stdout)["remedies"] if report.returncode == 0 else []
    return [
        f"{remedy['id']} ({remedy['automatic_saving_ns'] / 1e6:.0f} ms)"
        for remedy in remedies
        if remedy["automatic"]
    ]


def measure(command: str, runs: int, recording: str) -> Result:
    name = "`" + command.replace("|", "\\|") + "`"
    remedies = automatic_remedies(command, recording)  # which also fills the driver's caches
    output = unstall("fix", "--trial", "--json", "--runs", str(runs), *SHELL, command).stdout
    trial = json.loads(output) if output else None
    if not trial or trial["program_failed"]:
        return Result(f"| {name} | | | | | fails without the cures | | |")
    plain, cured = (trial[side]["median_ns"] for side in ("plain", "cured"))
    cells = [
        name,
        f"{plain / 1e9:.2f} s",
        f"{cured / 1e9:.2f} s",
        f"{plain / cured:.2f}",
        f"{trial['saving_low_ns'] / 1e6:.0f} to {trial['saving_high_ns'] / 1e6:.0f} ms",
        trial["results"],
        ", ".join(cure["name"] for cure in trial["cures"] if cure["helped"]),
        ", ".join(remedies),
    ]
    row = f"| {' | '.join(cells)} |"
    return Result(row, trial["results"] == "same", plain / cured, bool(remedies))


def summarize(results: list[Result]) -> None:
    print(f"\nSame results: {sum(result.is_same for result in results)} of {len(results)}.")
    every = [result.speed_up for result in results if result.speed_up]
    marked = [result.speed_up for result in results if result.speed_up and result.is_automatic]
    if every:
        print(f"Lowest speed-up: {min(every):.3f}.")
    if marked:
        mean = statistics.geometric_mean(marked)
        print(f"Geometric mean of the {len(marked)} with an automatic remedy: {mean:.2f}.")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("list", type=argparse.FileType(), help="the commands, or - for stdin")
    parser.add_argument("--runs", type=int, default=5, help="each way (default: 5)")
    parser.add_argument("--keep", metavar="FOLDER", help="gets a recording of each command")
    options = parser.parse_args()
    commands = [text for line in options.list if (text := line.strip()) and text[0] != "#"]
    if not commands or options.runs < 1:
        parser.error("it needs at least one command and one run")
    print(
        "| Command | Plain | Cured | Speed-up | Saving | Results | Cures that acted | Automatic |"
    )
    print("|---|--:|--:|--:|--:|---|---|---|")
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.keep or scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for number, command in enumerate(commands, 1):
            results.append(measure(command, options.runs, f"{folder}/{number}.unstall"))
            print(results[-1].row, flush=True)
    summarize(results)
    return 0 if all(result.is_same for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
