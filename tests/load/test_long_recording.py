"""A recording that is too long for one batch of records."""

import subprocess

from harness import built
from traces import COPY, KERNEL, load

CALLS_A_STEP, OPS_A_STEP = 196, 191


def test_every_record_reaches_its_own_thread(tmp_path):
    steps = 600
    recording = tmp_path / "generated.unstall"
    subprocess.run([built("bench/generate"), recording, str(steps * CALLS_A_STEP)], check=True)
    model = load(recording)
    calls = model.calls()
    assert sorted(call.correlation for call in calls) == list(range(1, steps * CALLS_A_STEP + 1))
    assert sum(op.kind in (KERNEL, COPY) for op in model.all("op")) == steps * OPS_A_STEP
    # Each of the two threads has two streams of its own.
    threads, queues = model.all("thread"), model.all("queue")
    uses = {(threads[c.thread].id, queues[c.queue].id) for c in calls if c.queue is not None}
    assert uses == {(1000, 1), (1000, 2), (1001, 3), (1001, 4)}
    assert not model.warnings
