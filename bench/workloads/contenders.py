"""The tracers that the benchmarks of cost compare, and how they are timed in groups.

Two processes of one program differ by more than one's turns do. So each group, which has one new
process for each contender, counts as one sample.
"""

import argparse
import contextlib
import random
import re
import shlex
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench.subject.intervals import Interval, interval_of
from bench.subject.programs import BUILD, UNSTALL
from bench.workloads.workers import Worker, finish, take_turns

UNTRACED = "untraced"
BETWEEN = "`--always-on`, between windows"
NSYS = "Nsight Systems"
RECORD = f"{shlex.quote(str(UNSTALL))} record -o OUTPUT"
FLOOR = shlex.quote(str(BUILD / "bench" / "libcupti-floor.so"))
FIRST_WINDOW_SECONDS = 1.5

# Each contender's command. PROGRAM stands for the program, and OUTPUT for a new path.
MODES = {
    "unstall": f"{RECORD} PROGRAM",
    "`--light`": f"{RECORD} --light PROGRAM",
    BETWEEN: f"{RECORD} --always-on --every 1h --window 200ms PROGRAM",
    "`unstall fix`": f"{shlex.quote(str(UNSTALL))} fix --quiet PROGRAM",
}
CUDA_PEERS = {"CUPTI's kernel records alone": f"env CUDA_INJECTION64_PATH={FLOOR} PROGRAM"}
if shutil.which("nsys"):
    CUDA_PEERS[NSYS] = "nsys profile -t cuda -s none --cpuctxsw none -o OUTPUT PROGRAM"

Group = dict[str, Worker]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", type=re.compile, default="", help="a regex for the contenders")
    parser.add_argument(
        "--also",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "COMMAND"),
        help="another contender; PROGRAM stands for the program, and OUTPUT for a new path",
    )
    parser.add_argument(
        "--groups", type=positive, default=12, help="how many samples (default: 12)"
    )


def choose(commands: dict[str, str], options: argparse.Namespace) -> dict[str, str]:
    chosen = {name: command for name, command in commands.items() if options.only.search(name)}
    return {UNTRACED: "PROGRAM", **chosen, **dict(options.also)}


def start(command: str, program: list[str], scratch: str) -> Worker:
    words = {"PROGRAM": program, "OUTPUT": [str(Path(tempfile.mkdtemp(dir=scratch)) / "output")]}
    return Worker([part for word in shlex.split(command) for part in words.get(word, [word])])


@contextlib.contextmanager
def running(
    commands: dict[str, str], program: list[str], count: int = 1, together: bool = True
) -> Iterator[list[Group]]:
    """That many groups, ready for their turns. Unless `together`, one process starts at a time."""
    with tempfile.TemporaryDirectory() as scratch:
        groups: list[Group] = [{} for _ in range(count)]
        for group in groups:
            for name in random.sample(list(commands), len(commands)):
                group[name] = start(commands[name], program, scratch)
                if not together:
                    group[name].settle()
        workers = [worker for group in groups for worker in group.values()]
        for worker in workers:
            worker.settle()
        if BETWEEN in commands:
            time.sleep(FIRST_WINDOW_SECONDS)
        yield groups
        finish(workers)


class Samples:
    """One figure, in nanoseconds, from each group."""

    def __init__(self) -> None:
        self.bases: list[float] = []
        self.shares: dict[str, list[float]] = {}

    def add(self, names: Iterable[str], times: Iterable[list[float]]) -> None:
        """Means count a tracer's occasional work, such as a new buffer, which medians hide."""
        means = dict(zip(names, map(statistics.fmean, times), strict=True))
        self.bases.append(means[UNTRACED])
        for name, mean in means.items():
            self.shares.setdefault(name, []).append(mean / means[UNTRACED] - 1)

    def take(self, group: Group, rounds: int, count: int, unit: str = "steps") -> None:
        self.add(group, take_turns(list(group.values()), rounds, count, unit))

    def untraced(self) -> float:
        return statistics.median(self.bases)

    def added(self, name: str, beyond: str = UNTRACED) -> Interval:
        """As a share of the untraced time."""
        pairs = zip(self.shares[name], self.shares[beyond], strict=True)
        return interval_of([ours - theirs for ours, theirs in pairs])

    def ratio(self, name: str, peer: str) -> Interval:
        """What one contender adds, as a multiple of what another does."""
        pairs = zip(self.shares[name], self.shares[peer], strict=True)
        return interval_of([ours / theirs for ours, theirs in pairs])


def print_table(names: Iterable[str], columns: dict[str, tuple[Samples, float]]) -> None:
    """Each column has its title, its samples, and how many nanoseconds count as one."""

    def print_row(*cells: str) -> None:
        print("| " + " | ".join(cells) + " |")

    bases = [(samples, samples.untraced() / unit) for samples, unit in columns.values()]
    print_row("Added, with a 95% interval", *columns)
    print_row("---", *["--:"] * len(columns))
    for name in names:
        if name == UNTRACED:
            print_row("To an untraced", *(f"{base:,.0f}" for _, base in bases))
        else:
            print_row(name, *(each.added(name).over(1 / base).text(",.0f") for each, base in bases))
