"""Records the programs, keeps each recording in an archive, and reads reports back from those."""

import json
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.subject import running
from bench.subject.programs import BUILD, ROOT, UNSTALL, Program

Json = dict[str, Any]

RECORDING = "recording"
SCRUB = BUILD / "tests" / "bin" / "scrub"
NOTES = "notes.json"
RECORDER = (str(UNSTALL), "record", "-o", RECORDING, "--")


@dataclass(frozen=True)
class Replay:
    report: Json
    file_name: str
    marked_lines: list[int]  # as they were when it was recorded
    measured: running.Measured

    def is_marked(self, site: Json | None) -> bool:
        if not site or not site["file"]:
            return False
        return Path(site["file"]).name == self.file_name and site["line"] in self.marked_lines

    def marked_parts(self) -> list[Json]:
        calls = [call for call in self.report["calls"] if self.is_marked(call["site"])]
        return [part for call in calls for part in call["parts"]]

    def marked_findings(self) -> list[Json]:
        return [finding for finding in self.report["findings"] if self.is_marked(finding["site"])]


def ns_by(field: str, parts: list[Json]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for part in parts:
        sums[part[field]] += part["ns"]
    return sums


def archive_path(data: Path, program: Program, variant: str) -> Path:
    return data / f"{program.name}.{variant}.tar.xz"


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def pack(folder: Path, archive: Path) -> None:
    """Takes the machine's name and paths out first, since the archive may become a fixture."""
    subprocess.run([SCRUB, folder / RECORDING, ROOT], check=True)
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "w:xz") as output:
        for name in (RECORDING, NOTES):
            output.add(folder / name, name, filter=anonymous)


def unpack(archive: Path, folder: Path, name: str = RECORDING) -> Path:
    """Returns the recording's folder, which has this name in the archive."""
    subprocess.run(["tar", "-C", folder, "-xf", archive], check=True)
    return folder / name


def record(program: Program, variant: str, data: Path) -> None:
    with running.new_home() as home:
        measured = running.measure(program, variant, home, RECORDER)
        notes = {"marked_lines": program.marked_lines, "measured": measured}
        (home / NOTES).write_text(json.dumps(notes))
        pack(home, archive_path(data, program, variant))


def record_all(programs: list[Program], variants: tuple[str, ...], data: Path) -> int:
    """Goes on after a failure. Returns an exit status."""
    failures = 0
    for program in programs:
        if not program.can_run_here():
            print(f"{program.name}: skipped: no driver, or not built")
            continue
        try:
            for variant in variants:
                record(program, variant, data)
        except running.RunFailed as error:
            print(error, file=sys.stderr)
            failures += 1
    return 1 if failures else 0


def read(archive: Path) -> tuple[Json, Json]:
    """The report, with every call, and the notes."""
    with tempfile.TemporaryDirectory() as folder:
        recording = unpack(archive, Path(folder))
        command = [str(UNSTALL), "report", "--json", "--min", "0", str(recording)]
        report = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        return json.loads(report), json.loads((Path(folder) / NOTES).read_text())


def replay(program: Program, variant: str, data: Path) -> Replay:
    report, notes = read(archive_path(data, program, variant))
    return Replay(report, program.source.name, notes["marked_lines"], notes["measured"])
