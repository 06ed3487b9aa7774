"""What unstall and Nsight Systems add to CUDA calls, in turns on a GPU.

python3 -m bench.overhead.compare
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from bench.subject.programs import BUILD
from bench.workloads import contenders
from bench.workloads.contenders import CUDA_PEERS, MODES, NSYS, UNTRACED, Samples
from bench.workloads.workers import finish

CALLS = [str(BUILD / "bench" / "overhead-calls")]
BATCH = 500  # as in calls.cu
BATCHES_IN_TURN = 6

# Each measure of calls.cu: its title and unit, and how many short turns it takes, if any.
COLUMNS = {
    "launches": ("A launch, ns", BATCH, 20),
    "getters": ("A getter, ns", BATCH, 10),
    "start": ("Driver start, ms", 1e6, 0),
    "streams": ("8,000 streams on 8 threads, ms", 1e6, 0),
}


def time_group(chosen: dict[str, str], samples: dict[str, Samples]) -> None:
    with contenders.running(chosen, CALLS, together=False) as (group,):
        for what, (_, _, rounds) in COLUMNS.items():
            if rounds:
                samples[what].take(group, rounds, BATCHES_IN_TURN, what)
            else:
                samples[what].add(group, ([*worker.ask(what, 1)] for worker in group.values()))


def print_size(launches: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        worker = contenders.start(MODES["unstall"], CALLS, scratch)
        worker.settle()
        worker.ask("launches", launches // BATCH)
        finish([worker])
        (folder,) = Path(scratch).glob("*/output")
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        load = json.loads(subprocess.check_output([BUILD / "bench" / "overhead-load", folder]))
    print(
        f"\n{load['calls']:,.0f} calls with their kernels: {size / load['calls']:.1f} bytes a call"
        f" at rest, loaded in {load['seconds']:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=1_000_000, help="for the size; 0 skips it")
    contenders.add_options(parser)
    options = parser.parse_args()
    chosen = contenders.choose(MODES | CUDA_PEERS, options)
    samples = {what: Samples() for what in COLUMNS}
    # The first process on an unused GPU takes 260 ms longer to start the driver.
    with contenders.running({UNTRACED: "PROGRAM"}, CALLS):
        for _ in range(options.groups):
            time_group(chosen, samples)
    columns = {title: (samples[what], unit) for what, (title, unit, _) in COLUMNS.items()}
    contenders.print_table(chosen, columns)
    if NSYS in chosen:
        print(f"\nAdded to a launch, as a multiple of what {NSYS} adds:")
        for name in (name for name in chosen if name not in (UNTRACED, NSYS)):
            print(f"  {name}: {samples['launches'].ratio(name, NSYS).text('.2f')}")
    if options.launches:
        print_size(options.launches)


if __name__ == "__main__":
    main()
