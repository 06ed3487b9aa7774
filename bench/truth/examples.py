"""How much of each slow example's API time unstall explains: python3 -m bench.truth.examples"""

import fnmatch
import json
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from bench.subject import programs, recordings, running
from bench.truth import judge

FIXTURES = programs.ROOT / "tests" / "fixtures" / "examples"
TARGET_SHARE_EXPLAINED = 0.95


@dataclass(frozen=True)
class Example:
    name: str
    folder: str
    driver: str = "cuda"
    arguments: tuple[str, ...] = ()

    @property
    def executable(self) -> Path:
        return programs.BUILD / "examples" / self.folder / "slow"

    def archive(self, data: Path) -> Path:
        return data / f"{self.name}.tar.xz"

    def can_run_here(self) -> bool:
        return programs.has_driver(self.driver) and self.executable.exists()


EXAMPLES = (
    Example("frame-interop", "frame-interop", arguments=("--frames", "2000")),
    Example("jpeg-readback", "jpeg-readback"),
    Example("jpeg-readback-host-alloc", "jpeg-readback", arguments=("--host-alloc",)),
    Example("pipeline-handoff", "pipeline-handoff"),
    Example("plugin-first-call", "plugin-first-call"),
    Example("zero-copy-image-nvidia", "zero-copy-image", "nvidia"),
    Example("zero-copy-image-pocl", "zero-copy-image", "pocl"),
    Example("zero-copy-image-rusticl", "zero-copy-image", "rusticl"),
)


def record(example: Example, data: Path) -> None:
    """The notes keep the example's sources, against which the recording's lines are checked."""
    command = [*recordings.RECORDER, str(example.executable), *example.arguments]
    sources = (programs.ROOT / "examples" / example.folder).glob("slow*.c")
    with running.new_home() as home:
        output = running.execute(command, example.driver, home)
        notes = {"output": output, "sources": {path.name: path.read_text() for path in sources}}
        (home / recordings.NOTES).write_text(json.dumps(notes))
        recordings.pack(home, example.archive(data))


def share_explained(report: recordings.Json) -> float:
    return float(1 - report["causes"].get("unexplained", 0) / report["api_ns"])


def main() -> int:
    parser = programs.argument_parser(__doc__, FIXTURES)
    parser.add_argument("--record", action="store_true", help="record them, instead of reporting")
    options = parser.parse_args()
    failures = 0
    for example in EXAMPLES:
        if not any(fnmatch.fnmatch(example.name, pattern) for pattern in options.patterns or "*"):
            continue
        if options.record and example.can_run_here():
            try:
                record(example, options.data)
            except running.RunFailed as error:
                print(error, file=sys.stderr)
                failures += 1
        elif not options.record and example.archive(options.data).exists():
            report, _ = recordings.read(example.archive(options.data))
            share, causes = share_explained(report), judge.describe(Counter(report["causes"]))
            print(f"{example.name:25} {share:6.1%} explained of {causes}")
            failures += share < TARGET_SHARE_EXPLAINED
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
