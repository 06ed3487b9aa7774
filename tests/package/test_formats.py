"""A recording of every format version still opens, and says what it said when it was made.

The files in fixtures/formats are never recorded again. A new version adds its own."""

import re
from collections import Counter

import pytest
from harness import FIXTURES, MS, ROOT, report, unstall

from bench.subject.recordings import unpack

FORMATS = FIXTURES / "formats"

# What was recorded, not how it is explained. `loop` is a call, its line, and how often it is made.
FACTS = {
    "1-cuda": {
        "totals": {"call_count": 204, "wall_ns": 940_159_573, "api_ns": 827_393_622},
        "loop": ("cudaStreamSynchronize", "examples/pipeline-handoff/slow.c", 22, 20),
        "awaited": {"resize", "infer"},
    },
    "1-opencl": {
        "totals": {"call_count": 317, "wall_ns": 882_511_651, "api_ns": 570_055_682},
        "loop": ("clEnqueueReadBuffer", "examples/zero-copy-image/slow.c", 40, 60),
        "awaited": {"unmap"},
    },
}


def kept(name, folder):
    return unpack(FORMATS / f"{name}.tar.xz", folder, name)


def current_version():
    layout = (ROOT / "src" / "format" / "layout.h").read_text()
    return int(re.search(r"#define FORMAT_VERSION (\d+)", layout)[1])


def test_every_version_has_recordings():
    assert {path.name for path in FORMATS.iterdir()} == {f"{name}.tar.xz" for name in FACTS}
    versions = {int(name.split("-")[0]) for name in FACTS}
    assert versions == set(range(1, current_version() + 1))


@pytest.mark.parametrize("name", FACTS)
def test_it_opens(tmp_path, name):
    recording, facts = kept(name, tmp_path), FACTS[name]
    assert (recording / "unstall-recording").read_text().split()[-1] == name.split("-")[0]
    result = report(recording, minimum="0")
    assert {field: result[field] for field in facts["totals"]} == facts["totals"]
    assert result["lost_records"] == 0

    api, file, line, count = facts["loop"]
    calls = [call for call in result["calls"] if call["api"] == api]
    assert Counter((c["site"]["file"], c["site"]["line"]) for c in calls)[file, line] == count
    parts = [part for call in calls for part in call["parts"] if part["ns"] > MS / 2]
    assert facts["awaited"] <= {(part["culprit"] or "").split("(")[0] for part in parts}


def test_a_later_version_is_refused_by_name(tmp_path):
    recording, later = kept("1-cuda", tmp_path), current_version() + 1
    (recording / "unstall-recording").write_text(f"unstall recording, format {later}\n")
    message = unstall("report", recording, status=2).stderr
    assert str(recording) in message and f"format {later}" in message
