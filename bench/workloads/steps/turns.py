"""Lets a program's loop run in turns, on request. The program calls end_step() after each step.

When it is warm, it prints its pid. Then each line of input, `steps N` or `seconds N`, gets the
times of one turn's steps, in nanoseconds. The program ends with its input. The argument `profiler`
or `profiler-stacks` runs it under torch.profiler.
"""

import itertools
import os
import sys
import time
from collections.abc import Iterator

WARM_UP_STEPS = 5


def start_profiler(stacks: bool) -> object:
    from torch.profiler import ProfilerActivity, profile

    activities = [ProfilerActivity.CUDA] + [ProfilerActivity.CPU] * stacks
    return profile(activities=activities, with_stack=stacks).__enter__()


def serve() -> Iterator[None]:
    profiler = sys.argv[1:] and start_profiler(sys.argv[1] == "profiler-stacks")
    yield from itertools.repeat(None, WARM_UP_STEPS)
    print(os.getpid(), flush=True)
    for line in sys.stdin:
        unit, count = line.split()
        ends = [time.perf_counter_ns()]
        while (len(ends) - 1 if unit == "steps" else (ends[-1] - ends[0]) / 1e9) < int(count):
            yield
            ends.append(time.perf_counter_ns())
        print(*(end - start for start, end in itertools.pairwise(ends)), flush=True)
    if profiler:
        os._exit(0)  # it would take many seconds to sort its events
    sys.exit()


end_step = serve().__next__
