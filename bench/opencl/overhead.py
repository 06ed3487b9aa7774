"""What each tracer adds to an OpenCL enqueue, in turns.

python3 -m bench.opencl.overhead

The floor only takes a profiled event for each launch.
"""

import argparse
import shutil

from bench.subject.programs import BUILD
from bench.workloads import contenders
from bench.workloads.contenders import BETWEEN, MODES, Samples

PROGRAM = [str(BUILD / "bench" / "bin" / "opencl-enqueue")]
BATCH = 400  # as in enqueue.c
ROUNDS = 60
FIGURES = {"held": "The thread's CPU time, ns", "running": "Wall time, ns"}

FLOOR = "The floor"
PEERS = {FLOOR: "PROGRAM floor"}
if shutil.which("cliloader"):
    PEERS["Intercept Layer"] = "cliloader -q -h -d -ccl -cdt -f --dump-dir OUTPUT PROGRAM"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    contenders.add_options(parser)
    options = parser.parse_args()
    chosen = contenders.choose(MODES | PEERS, options)
    samples = {what: Samples() for what in FIGURES}
    for _ in range(options.groups):
        with contenders.running(chosen, PROGRAM) as (group,):
            for what, each in samples.items():
                each.take(group, ROUNDS, 2, what)
    contenders.print_table(chosen, {FIGURES[what]: (each, BATCH) for what, each in samples.items()})
    if {BETWEEN, FLOOR} <= set(chosen):
        print("\nBetween windows, beyond the floor (the target is 0):")
        for what, each in samples.items():
            beyond = each.added(BETWEEN, FLOOR).over(BATCH / each.untraced())
            print(f"  {FIGURES[what]}: {beyond.text('.0f')}, {beyond.against(0)}")


if __name__ == "__main__":
    main()
