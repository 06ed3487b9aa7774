"""Times each example's slow and cured programs, untraced: python3 -m bench.cure.examples [NAME...]

The OpenCL example runs on the first GPU, or on the runtime that OCL_ICD_VENDORS names.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

BUILD = Path(os.environ.get("UNSTALL_BUILD", Path(__file__).resolve().parents[2] / "build"))
RUNS = 3
# Start-up varies by 50 ms, and is spread over this many frames.
FRAMES = 500
EXAMPLES = ["jpeg-readback", "plugin-first-call", "pipeline-handoff", "zero-copy-image"]

Figures = dict[str, float]


def timed(*command: str) -> tuple[float, subprocess.CompletedProcess[str]]:
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    return (time.perf_counter() - start) * 1e3, result


def measure(name: str, variant: str) -> tuple[Figures, str]:
    """One run's figures in milliseconds, and its output."""
    program = str(BUILD / "examples" / name / variant)
    if name == "zero-copy-image":
        one, _ = timed(program, "1")
        many, result = timed(program, str(FRAMES + 1))
        (between,) = re.findall(r"([\d.]+) ms between", result.stderr)
        frame = {"a frame": (many - one) / FRAMES, "a frame, less its drawing": float(between)}
        return {"set-up and one frame": one, **frame}, result.stdout
    whole, result = timed(program)
    figures = {"whole run": whole}
    for ms, unit in re.findall(r"([\d.]+) ms (a \w+)", result.stderr):
        figures[unit] = float(ms)
    calls = r"document (\d): first call ([\d.]+) ms, later calls ([\d.]+)"
    for document, first, later in re.findall(calls, result.stderr):
        figures["later calls"] = float(later)
        figures["first call" if document == "0" else "first call after a reload"] = float(first)
    return figures, result.stdout


def main() -> int:
    print(f"{'milliseconds':<48}{'slow':>10}{'cured':>10}")
    for name in sys.argv[1:] or EXAMPLES:
        if not (BUILD / "examples" / name / "cured").exists():
            print(f"{name}: not built")
            continue
        runs = [[measure(name, variant) for variant in ("slow", "cured")] for _ in range(RUNS)]
        if len({output for pair in runs for _, output in pair}) != 1:
            print(f"{name}: the outputs differ", file=sys.stderr)
            return 1
        for figure in runs[0][0][0]:
            slow, cured = (median(pair[side][0][figure] for pair in runs) for side in (0, 1))
            print(f"{name + ': ' + figure:<48}{slow:>10.2f}{cured:>10.2f}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
