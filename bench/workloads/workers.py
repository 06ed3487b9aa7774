"""Processes that stay alive and take short turns, so that a drift of the machine reaches all alike.
steps/turns.py describes what they answer to."""

import os
import random
import statistics
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

STEPS = Path(__file__).resolve().with_name("steps")
# JAX would take three quarters of the GPU's memory from the processes beside it, and each process
# would choose other kernels by timing them on a shared GPU.
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "XLA_FLAGS": "--xla_gpu_autotune_level=0",
}


def python_program(name: str) -> list[str]:
    return [sys.executable, str(STEPS / f"{name}.py")]


class Worker:
    def __init__(self, command: list[str]) -> None:
        self.pid = 0
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, **ENVIRONMENT},
        )

    def answer(self) -> list[int]:
        """Nsight Systems prints lines of its own too."""
        assert self.process.stdout
        for line in self.process.stdout:
            if line[0].isdigit():
                return [int(word) for word in line.split()]
        sys.exit(f"{self.process.args!r} ended early")

    def settle(self) -> None:
        """Cores differ by more than a probe costs, so every stepping thread gets the same one. The
        driver's and the tracer's threads have started by now, and stay free."""
        if not self.pid:
            (self.pid,) = self.answer()
            os.sched_setaffinity(self.pid, {max(os.sched_getaffinity(0))})

    def ask(self, unit: str, count: int) -> list[int]:
        print(unit, count, file=self.process.stdin, flush=True)
        return self.answer()


def take_turns(
    workers: Sequence[Worker], rounds: int, count: int, unit: str = "steps"
) -> list[list[float]]:
    """For each worker, the mean step of each turn. A turn's first step finds the caches and the GPU
    as another process left them, so it is left out."""
    turns: dict[Worker, list[float]] = {worker: [] for worker in workers}
    for _ in range(rounds):
        for worker in random.sample(workers, len(workers)):
            turns[worker].append(statistics.fmean(worker.ask(unit, count + 1)[1:]))
    return list(turns.values())


def finish(workers: Iterable[Worker]) -> None:
    processes = [worker.process for worker in workers]
    for process in processes:
        assert process.stdin
        process.stdin.close()
    for process in processes:
        process.wait()
