"""Small PyTorch traces whose chains are known by construction. Times are in microseconds."""

from traces import call, event, on_device, write

FRAME = 40_000
MARKUP = "</script><b>x"
HOSTILE = [
    MARKUP,
    "<!--<script>",
    "<img src=x onerror=document.title=1>",
    "\x1b]0;owned\x07\x1b[2J\x9b31m",
    "\u202e\u2028\"'`${1}&amp;\\",
]


def frame(number, upstream, downstream, other, place):
    """A sync waits for `downstream`, which waits through an event for `upstream` on another stream.
    `other` runs at the same time, and is nobody's business. Each frame is a little longer."""
    now, first, length = 1000 + number * FRAME, 100 * number + 1, 10_000 + 500 * number
    wait = {"stream": 2, "wait_on_stream": 1, "wait_on_cuda_event_record_corr_id": first + 2}
    return [
        call("cudaLaunchKernel", now, 4, first),
        on_device("kernel", other, now + 8, 25_000, first, stream=3),
        call("cudaLaunchKernel", now + 10, 4, first + 1),
        on_device("kernel", upstream, now + 18, length, first + 1, stream=1),
        call("cudaEventRecord", now + 20, 2, first + 2),
        call("cudaStreamWaitEvent", now + 30, 2, first + 3),
        on_device("cuda_sync", "Stream Wait Event", now + 30, 1, first + 3, **wait),
        call("cudaLaunchKernel", now + 40, 4, first + 4),
        on_device("kernel", downstream, now + 20 + length, 20_000, first + 4, stream=2),
        event("python_function", place, now + 49, length + 19_980),
        call("cudaStreamSynchronize", now + 50, length + 19_974, first + 5),
        on_device("cuda_sync", "Stream Sync", now + 50, length + 19_974, first + 5, stream=2),
    ]


def pipeline(folder, frames=5, source="app.py(5)"):
    """Frame N's kernels are resizeN and inferN. At the end, a free waits for `last`."""
    events = []
    for n in range(frames):
        events += frame(n, f"resize{n}", f"infer{n}", "unrelated", f"{source}: step")
    end = 1000 + frames * FRAME
    events += [
        call("cudaLaunchKernel", end, 4, 9001),
        on_device("kernel", "last", end + 8, 8000, 9001, stream=1),
        call("cudaFree", end + 10, 8020, 9002),
    ]
    return write(folder, {"traceEvents": events})


def hostile(folder, name):
    """The name stands for a kernel, a function, a file, a range, a thread and the process."""
    events = frame(0, name, "plain", name, f"{name}.py(5): {name}")
    events.append(event("user_annotation", name, 0, FRAME))
    for kind in ("thread_name", "process_name"):
        events.append({"ph": "M", "name": kind, "pid": 10, "tid": 10, "args": {"name": name}})
    return write(folder, {"traceEvents": events})


def locked(folder):
    """One thread pins memory, and a launch on another ends only when that does."""
    events = [call("cudaLaunchKernel", 100 * n, 4, n + 1, tid=11) for n in range(20)]
    events += [on_device("kernel", "small", 100 * n + 8, 5, n + 1) for n in range(20)]
    events += [
        call("cudaHostAlloc", 5000, 50_000, 100),
        call("cudaLaunchKernel", 10_000, 45_004, 101, tid=11),
        on_device("kernel", "small", 55_008, 5, 101),
    ]
    return write(folder, {"traceEvents": events})


def launched(name, number, start, length, stream=1):
    return [
        call("cudaLaunchKernel", 10 * number, 4, number),
        on_device("kernel", name, start, length, number, stream=stream),
    ]


def gap_beside_other_work(folder):
    """A wait for the device spans a pause between two kernels, in which another stream is busy."""
    events = launched("beside", 1, 20, 6000, stream=2)
    events += launched("first", 2, 30, 5000) + launched("second", 3, 5050, 5000)
    return write(folder, {"traceEvents": [*events, call("cudaDeviceSynchronize", 40, 10_015, 4)]})


def contended(folder):
    """A stream's second kernel starts only when another stream's has left the device."""
    events = launched("rival", 1, 20, 9000, stream=2)
    events += launched("first", 2, 30, 5000) + launched("second", 3, 9022, 5000)
    events += [
        call("cudaStreamSynchronize", 40, 13_987, 4),
        on_device("cuda_sync", "Stream Sync", 40, 13_987, 4, stream=1),
    ]
    return write(folder, {"traceEvents": events})


def two_waiters(folder):
    events = launched("first", 1, 20, 5000) + launched("second", 2, 5022, 5000)
    events += [call("cudaDeviceSynchronize", 40, 9987, number, tid=number) for number in (11, 12)]
    return write(folder, {"traceEvents": events})


def instants(folder):
    """With times in whole microseconds, short calls start together with the launch after them."""
    events = [call("cudaStreamIsCapturing", 10, 0, number) for number in (1, 2)]
    events += [call("cudaLaunchKernel", 10, 4, 3), on_device("kernel", "first", 20, 5000, 3)]
    return write(folder, {"traceEvents": [*events, call("cudaDeviceSynchronize", 40, 4985, 4)]})


def instant_kernel(folder):
    events = launched("first", 1, 20, 5000) + launched("second", 2, 5022, 0)
    events += launched("third", 3, 5024, 5000)
    return write(folder, {"traceEvents": [*events, call("cudaDeviceSynchronize", 40, 9989, 4)]})


def long_chain(folder, kernels):
    """One sync behind many short kernels, most of them still to run."""
    events = [call("cudaGraphLaunch", 0, 5, 1)]
    events += [on_device("kernel", f"k{n % 3}", 20 + 11 * n, 10, 1) for n in range(kernels)]
    events.append(call("cudaDeviceSynchronize", 10, 11 * kernels + 12, 2))
    return write(folder, {"traceEvents": events})


def crowded(folder, count):
    """Every sync has its own thread, stream and site, and kernels with long names that grow sixfold
    when they are escaped."""
    events = []
    for n in range(count):
        now = 1000 * n
        events.append(call("cudaGraphLaunch", now, 4, 2 * n + 1, tid=n + 20))
        for k in range(12):
            name = f"k{n}_{k}" + "<" * 1100 + ">" * 1100
            events.append(on_device("kernel", name, now + 10 + 50 * k, 49, 2 * n + 1, stream=n + 1))
        events.append(event("python_function", f"app.py({n + 1}): f", now + 5, 700, tid=n + 20))
        events.append(call("cudaDeviceSynchronize", now + 6, 606, 2 * n + 2, tid=n + 20))
    return write(folder, {"traceEvents": events})
