"""Reads what the loader makes of a recording, through the dump program."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

from harness import built, unstall

# The values of src/model/model.h.
UNFINISHED, FAILED, NOT_READY, CAPTURED, SLEEPS = 1, 2, 4, 16, 256
LEGACY_DEFAULT, BLOCKING, NON_BLOCKING = 1, 2, 4
KERNEL, COPY, MEMSET, HOST_FUNCTION = range(4)
PAGEABLE, PINNED, IN_GRAPH, UNTIMED = 1, 2, 8, 32
TO_DEVICE, TO_HOST, ON_HOST = 1, 2, 5
TRACER, COMPILE, MODULE_LOAD, DRIVER_START, CONTEXT, ALLOCATION = 0, 2, 4, 5, 6, 7
HAS_START_UP, LACKS_KERNELS, CUT_SHORT, LAUNCH_BLOCKING, NO_COMPILE_CACHE = 1, 8, 16, 32, 64


class Recording:
    def __init__(self, folder, *options):
        self.folder = folder
        self.items = defaultdict(list)
        text = subprocess.run(
            [built("tests/bin/dump"), folder, *options], capture_output=True, text=True, check=True
        ).stdout
        for line in text.splitlines():
            item = json.loads(line)
            self.items[item["is"]].append(SimpleNamespace(**{"line": None, **item}))
        self.run = self.items["run"][0]
        self.warnings = "\n".join(warning.text for warning in self.items["warning"])

    def calls(self, api=None):
        return [call for call in self.items["call"] if api in (None, call.api)]

    def call_at(self, line):
        (call,) = [call for call in self.items["call"] if call.line == line]
        return call

    def timed_ops(self, kind):
        return [op for op in self.items["op"] if op.kind == kind and not op.flags & UNTIMED]

    def inside(self, what, call):
        return [
            item
            for item in self.items[what]
            if call.start <= item.start and item.start + item.ns <= call.start + call.ns
        ]

    def labelled_ns(self, call):
        sums = defaultdict(int)
        for label in self.inside("label", call):
            sums[label.kind] += label.ns
        return sums


def subject():
    """The program that runs on the stand-in driver. Skips in a build with no CUDA toolkit."""
    return built("tests/probe/stand_in/subject")


def record(tmp_path, *scenario, options=(), **settings):
    """Records one scenario. The command's result is the recording's `result`."""
    folder = tmp_path / "recording"
    result = unstall("record", "-o", folder, *options, subject(), *scenario, **settings)
    recording = Recording(folder)
    recording.result = result
    return recording


def line_of(name, source="subject.c"):
    """The line that has the comment "at: NAME"."""
    lines = (Path(__file__).parent / source).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if f"at: {name} " in f"{line} "]
    return number
