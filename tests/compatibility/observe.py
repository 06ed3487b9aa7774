"""What a build makes of the kept recordings. Run as a module, it prints the latest release's
expected.json."""

import json
import re
import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from harness import unstall

from tests.probe.recordings import Recording

KEPT = Path(__file__).parent / "kept"
COMMANDS = ["run", "record", "fix", "report", "why", "diff", "check", "doctor"]
RECORDINGS = {
    1: ["cuda", "unloading", "python", "rare-records", "pocl", "rusticl", "user-event"],
    2: ["windows", "timer", "sampled", "pocl-buffers", "pocl-windows"],
}


def unpack(name, folder):
    """Every release's archive of that name."""
    for path in KEPT.glob(f"*/{name}.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(folder)
    return folder


def recordings_until(release):
    return [name for each in range(1, release + 1) for name in RECORDINGS[each]]


def output(*arguments):
    return json.loads(unstall(*arguments).stdout)


def flags(command):
    text = unstall(command, "--help").stdout
    listed = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", text, re.MULTILINE)
    return sorted(flag for pair in listed for flag in pair if flag)


def contents(folder):
    """What was recorded, and nothing about how it is explained."""
    report = output("report", "--json", "--min", "0", folder)
    items = Recording(folder).items
    counts = {kind: len(items[kind]) for kind in ("op", "usage", "label", "range", "migration")}
    counts["op of a known call"] = sum(op.call >= 0 for op in items["op"])
    counts["call with a line"] = sum(bool(call.line) for call in items["call"])
    counts["call from Python"] = sum(
        getattr(call, "file", "").endswith(".py") for call in items["call"]
    )
    counts["usage with a kernel stack"] = sum(bool(each.kernel_stack) for each in items["usage"])
    counts["timer"] = len(report["timers"])
    calls = Counter(call.api for call in items["call"])
    # Where a window is cut is part of the explanation.
    whole = report.get("always_on")
    if whole:
        calls = {total["api"]: total["count"] for total in whole["totals"]}
        counts = {
            "window": whole["windows"],
            "stall with a line": sum(bool(stall["site"]["line"]) for stall in whole["stalls"]),
        }
    return {
        "exactly": {
            **{field: (whole or report)[field] for field in ("call_count", "api_ns")},
            "lost_records": report["lost_records"],
            "calls": dict(calls),
            "processes": len(items["process"]),
            "devices": sorted(device.name for device in items["device"]),
        },
        "at least": counts,
    }


def documents(folder, release):
    """Each kind of JSON that the commands print, with its name."""
    for name in recordings_until(release):
        report = output("report", "--json", "--min", "0", folder / name)
        yield "report", report
        longest = max(report["calls"], key=lambda call: call["ns"])
        yield "why", output("why", "--json", folder / name, longest["id"])
    for before, after in [("rusticl", "pocl"), ("cuda", "unloading")]:
        yield "diff", output("diff", "--json", folder / before, folder / after)
    saved = ["--compare", folder / "doctor.json", "--compare", folder / "other-doctor.json"]
    yield "doctor", output("doctor", "--json", *saved)
    yield "trial", output("fix", "--trial", "--json", "--runs", "2", "echo", "same")


def fields(folder, release):
    """The types that each field was seen with. "absent" means that some object lacked it."""
    types, seen, objects = defaultdict(set), Counter(), Counter()

    def walk(path, value):
        types[path].add("null" if value is None else type(value).__name__)
        seen[path] += 1
        if isinstance(value, dict):
            objects[path] += 1
            for key, inner in value.items():
                walk(f"{path}/{key}", inner)
        elif isinstance(value, list):
            for inner in value:
                walk(f"{path}[]", inner)

    for name, document in documents(folder, release):
        walk(name, document)
    for path, found in types.items():
        if not path.endswith("[]") and seen[path] < objects[path.rpartition("/")[0]]:
            found.add("absent")
    return {path: " ".join(sorted(found)) for path, found in types.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = unpack("recordings", Path(scratch))
        latest = max(RECORDINGS)
        observed = {
            "flags": {command: flags(command) for command in COMMANDS},
            "contents": {name: contents(kept / name) for name in RECORDINGS[latest]},
            "fields": fields(kept, latest),
        }
    print(json.dumps(observed, indent=1, sort_keys=True))
