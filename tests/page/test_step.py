"""The picture of a step, its make-up, and the plot of steps, in a real browser."""

import itertools
import math
import re

import pytest
from harness import FIXTURES, MS, built, opencl_env, report, unstall
from traces import IMPORTS, shared_trace

from bench.subject.recordings import unpack
from tests.compatibility import observe
from tests.page import loops, scenes
from tests.page.browser import LAPTOP, PHONE, plain

RECORDINGS = sorted([*FIXTURES.glob("examples/*.tar.xz"), *FIXTURES.glob("workloads/*.tar.xz")])


def milliseconds(text):
    number, unit = plain(text).split()
    return float(number) / {"ms": 1, "us": 1000}[unit]


def boxes(page, kind):
    return [element.rect for element in page.all(f'#picture .mark[data-kind="{kind}"]')]


def test_it_opens_on_the_verdict_and_a_step_with_the_host_above_the_device(open_page, tmp_path):
    trace = loops.host_bound(tmp_path)
    page = open_page(trace)
    run, verdict = unstall("report", trace).stdout.splitlines()[:2]
    assert (plain(page.text("#run")), plain(page.text("#outlook"))) == (run, verdict)
    assert page.text("#picture-title").startswith("A typical step, 10.0 ms")
    (wait,), (kernel,), (copy,), (idle,) = (
        boxes(page, kind) for kind in ("wait", "kernel", "copy", "host-code")
    )
    assert wait["y"] < kernel["y"] < copy["y"] < idle["y"] < LAPTOP["height"]
    assert idle["x"] < copy["x"] < kernel["x"]
    widths = [box["width"] / idle["width"] * loops.LOAD for box in (copy, kernel)]
    assert widths == pytest.approx([loops.COPY, loops.WORK], rel=0.02)
    assert page.one("#slices").rect["x"] > kernel["x"] + kernel["width"]
    assert page.values("#slices button", "data-kind")[:3] == ["kernel", "copy", "host-code"]
    times = [milliseconds(time.text) for time in page.all("#slices button strong")]
    assert [*times[:2], sum(times[2:])] == pytest.approx([3, 1, 6], rel=0.01)


def test_the_step_is_a_real_one_of_median_length(open_page, tmp_path):
    extras = [40, 900, 10, 700, 20, 500, 30, 800, 600]
    page = open_page(loops.host_bound(tmp_path, len(extras), extras.__getitem__))
    assert "step 6 of 9" in page.text("#picture-title")
    start = 5 * loops.STEP + sum(extras[:5])
    expected = [1000 * start, 1000 * (start + loops.STEP + 500)]
    assert page.span("#picture") == pytest.approx(expected, abs=1000)


def test_with_no_loop_it_draws_the_steady_part(open_page, tmp_path):
    trace = loops.no_loop(tmp_path)
    steady = report(trace)["steady"]
    page = open_page(trace)
    assert steady["steps"] is None and page.text("#picture-title").startswith("The work")
    assert page.span("#picture") == [steady["start_ns"], steady["start_ns"] + steady["ns"]]
    assert not page.one("#steps").is_displayed()


def test_an_idle_stretch_leads_to_its_lines_and_its_change(open_page, tmp_path):
    page = open_page(loops.host_bound(tmp_path))
    page.click('#picture .mark[data-kind="kernel"]')
    assert "compute 3.00 ms" in page.text("#detail") and "compute(batch)" in page.text("#detail")
    page.click('#picture .mark[data-kind="host-code"]')
    after, before = (entry.text for entry in page.all("#detail .source"))
    assert after.endswith(f"train.py:{loops.SYNC_LINE} finish(batch)")
    assert before.endswith(f"train.py:{loops.UPLOAD_LINE} upload(batch)")
    assert '"load"' in page.text("#detail strong")
    page.click("#detail summary")
    assert "load(batch)" in page.text("#detail .lines")
    page.click("#detail .link")
    assert page.focused("data-id") == "overlap-host"


def test_a_slice_of_the_make_up_lights_and_chooses_its_stretches(open_page, tmp_path):
    page = open_page(loops.host_bound(tmp_path))
    page.click('#slices button[data-kind="copy"]')
    assert page.values("#picture .mark:not(.faded)", "data-kind") == ["copy"]
    assert page.text("#detail strong") == "copy to device"


def test_the_keyboard_alone_walks_the_picture(open_page, tmp_path):
    page = open_page(loops.host_bound(tmp_path))
    page.tab_to("#picture")
    chosen = []
    for key in ("ARROW_UP", "ARROW_UP", "ARROW_UP", "HOME", "ARROW_RIGHT", "END"):
        page.press(key)
        chosen.append(page.text("#detail strong"))
    assert chosen[:2] == ["copy to device", "compute"]
    assert chosen[-2:] == ["cudaLaunchKernel", "cudaStreamSynchronize"]
    whole = page.span("#picture")
    page.press("ARROW_LEFT", *"+" * 12)
    assert page.one("#picture .chosen").rect["width"] > 100
    page.press("0")
    assert page.span("#picture") == whole


# The share of each row's area that its kind fills, pixel by pixel.
FILLED = """
const box = document.querySelector("#picture .track").getBBox();
return pictureView.sheet.bands.map(({ top, height }) => {
  const shapes = [...document.querySelectorAll("#picture :is(.columns, .mark):not(.pale)")];
  let hits = 0, tries = 0;
  for (let x = box.x + 0.5; x < box.x + box.width; x += 37) {
    for (let y = top + 0.25; y < top + height; y += 0.5, tries++) {
      hits += shapes.some((shape) => shape.isPointInFill(new DOMPoint(x, y)));
    }
  }
  return hits / tries;
});
"""


def test_a_step_of_5000_calls_shows_how_full_each_row_is_and_keeps_every_one(open_page, tmp_path):
    page = open_page(loops.launch_bound(tmp_path))
    assert page.run(FILLED) == pytest.approx([0.25, 0.1, 0.9], abs=0.03)
    assert len(page.all("#picture *")) < 100
    assert "the host issues work" in page.text("#picture .mark-label")
    kernels = "shownRows().find((row) => row.kind === 'kernels').items"
    assert page.run(f"return {kernels}.filter((mark) => mark.count === 1).length") == 5000
    page.tab_to("#picture")
    page.press(*"+" * 14)
    assert 5 < len(boxes(page, "kernel")) < 10


def test_a_step_that_is_too_large_is_merged_and_still_adds_up(open_page, tmp_path):
    page = open_page(loops.launch_bound(tmp_path, launches=20_000, steps=3))
    marks = page.run("return shownRows().map((row) => row.items.map((m) => [m.count, m.ns]))")
    assert sum(map(len, marks)) <= 32_000
    assert [sum(count for count, _ in row) for row in marks[:2]] == [20_000, 20_000]
    assert [sum(ns for _, ns in row) for row in marks[1:]] == pytest.approx(
        [40 * MS, 360 * MS], 1e-3
    )


def test_streams_get_rows_of_their_own_while_they_are_few(open_page, tmp_path):
    page = open_page(loops.launch_bound(tmp_path, launches=10, threads=2))
    names = [name.text for name in page.all("#picture .row-name")]
    assert names == ["calls", "calls", "kernels, default", "kernels, stream 8", "idle"]
    page = open_page(loops.launch_bound(tmp_path, launches=10, threads=30))
    names = [name.text for name in page.all("#picture .row-name")]
    assert names == ["calls", "calls", "calls", "kernels", "idle"]
    page.click("#more-rows")
    assert len(page.all("#picture .group-name")) == 24 + 1
    assert page.text("#rows-left-out") == "Not drawn: 6 more threads."


def test_each_rank_has_its_host_above_its_device(open_page, tmp_path):
    page = open_page(loops.ranks(tmp_path, 20))
    names = [name.text for name in page.all("#picture .group-name")]
    assert names[:2] == ["Rank 19: host thread 10", "Rank 19: GPU 0"]
    assert len(names) % 2 == 0 and page.one("#picture").rect["height"] < LAPTOP["height"]
    assert "rank 19" in page.text("#make-up-heading")
    shares = re.findall(r"busy (\d+)%", page.run("return $('device-list').textContent"))
    assert list(map(int, shares)) == pytest.approx([(2 + rank) / 2 for rank in range(20)], abs=1)
    page.click("#more-rows")
    assert page.text("#rows-left-out") == "Not drawn: 4 more threads and 4 more devices."


def test_a_slow_step_is_plotted_told_of_and_drawn(open_page, tmp_path):
    trace = loops.host_bound(tmp_path, extra=lambda number: 20_000 * (number == 12))
    page = open_page(trace)
    assert plain(page.text("#slow-steps")) == report(trace)["steady"]["slow_steps"]
    page.click('#plot [data-step="12"]')
    assert page.text("#picture-title") == "The slowest step, 30.0 ms step 13 of 20"
    assert "26.0 ms" in page.text("#detail")
    page.click('#picture-choices [data-picture="0"]')
    page.tab_to("#plot")
    page.press("HOME", "PAGE_DOWN", "ARROW_RIGHT", "ARROW_RIGHT")
    assert page.text("#plot-readout").startswith("Step 13: 30.0 ms. 87% host code, 10% kernel")
    page.press("ENTER")
    assert "step 13 of 20" in page.text("#picture-title")


def test_a_window_s_end_is_not_called_shut_down(open_page, tmp_path):
    folder = tmp_path / "on"
    service = [built("tests/bin/opencl-subjects"), "service", "control"]
    env = {**opencl_env("pocl"), "SERVICE_SECONDS": "1"}
    unstall("record", "--always-on", "-o", folder, *service, env=env)
    words = 'return [KINDS["start-up"], KINDS["shut-down"], coveredWords()]'
    assert open_page(folder).run(words) == ["start-up", "the last window's end", "the windows"]
    assert open_page(loops.host_bound(tmp_path)).run(words) == ["start-up", "shut-down", "the run"]


def test_the_whole_run_s_stalls_are_on_the_page(open_page, tmp_path):
    page = open_page(observe.unpack("recordings", tmp_path / "kept") / "windows")
    text = " ".join(page.text("#whole-run").split())
    assert "9.09 s inside 6,637 calls" in text
    assert "216 ms in cudaMalloc, at 74.0 ms main always_on/cases.cu:168 108 ms starting" in text
    assert not open_page(loops.host_bound(tmp_path)).one("#whole-run").is_displayed()


def test_the_plot_s_legend_has_each_of_its_colours(open_page, tmp_path):
    page = open_page(loops.host_bound(tmp_path))
    drawn = set(page.values("#plot .columns", "data-kind"))
    assert drawn == set(page.values("#plot-legend [data-kind]", "data-kind")) >= {"host-code"}


def test_among_many_steps_each_slow_one_shows(open_page, tmp_path):
    slow = {1234: 10_000, 4321: 5_000_000, 7777: 20_000}
    page = open_page(loops.host_bound(tmp_path, 10_000, lambda number: slow.get(number, 0)))
    assert page.run("return report.columns.length") == 240
    assert len(page.all("#plot .peak.slow")) == len(slow)
    assert page.text("#plot .off-scale") == "5.01 s"
    assert {str(number) for number in slow} < set(page.values("#plot .pictured", "data-step"))
    # The step that is 500 times as long leaves the others their height.
    assert page.one('#plot [data-kind="host-code"]').rect["height"] > 10


def test_samples_name_the_host_s_functions(open_page, tmp_path):
    recording = tmp_path / "recording"
    env = {**opencl_env("pocl"), "POCL_CACHE_DIR": str(tmp_path / "cache")}
    unstall("record", "-o", recording, "--", built("tests/page/naps"), env=env)
    page = open_page(recording)
    page.click('#picture .mark[data-kind="host-code"]')
    assert page.text("#detail strong").startswith("Idle: the host sleeps in nap")
    assert re.search(r"naps\.c:\d+", page.text("#detail .source"))
    assert page.text('#picture .mark-label[data-kind="blocked"]') == "nap"
    page.point_at('#slices button[data-kind="host-code"]').perform()
    assert page.values("#picture .mark:not(.faded)", "data-kind") == ["host-code"]


# In every picture, each device's idle time and its work cover all of it, and any mark can be shown.
VISIT_ALL = """
const faults = [];
scene.allRows = true;
for (const picture of report.pictures) {
  showPicture(picture);
  for (const group of scene.groups.filter((one) => one.onDevice)) {
    const total = (rows) => sumOf(rows.flatMap((row) => row.items.map((mark) => mark.ns)));
    const idle = total(group.rows.filter((row) => row.kind === "idle"));
    const work = group.rows.filter((row) => row.kind !== "idle");
    const busy = lengthOf(picture) - idle;
    if (busy > total(work) || work.some((row) => total([row]) > busy)) {
      faults.push([picture.kind, group.device, busy, total(work)]);
    }
  }
  for (const row of shownRows()) {
    chooseMark(longestOf(row.items));
    faults.push(...($("step").textContent.match(/undefined|NaN|\\[object|\\bnull\\b/) ?? []));
  }
}
return faults;
"""


@pytest.mark.parametrize("archive", RECORDINGS, ids=lambda path: path.name.split(".")[0])
def test_a_real_recording_s_pictures_add_up_and_can_be_read(open_page, tmp_path, archive):
    page = open_page(unpack(archive, tmp_path))
    for selector in ("#outlook", "#picture", "#slices"):
        assert page.one(selector).rect["y"] < LAPTOP["height"] / 2, selector
    assert page.colliding_labels("#picture") == page.colliding_labels("#plot") == []
    assert page.run(VISIT_ALL) == []


@pytest.mark.parametrize("name", ["every-row.sqlite.gz", "every-event.json.gz"])
def test_an_import_s_pictures_add_up(open_page, name):
    assert open_page(IMPORTS / name).run(VISIT_ALL) == []


@pytest.mark.parametrize(
    "name", ["nsysai-h100-2gpu", "kineto-resnet50-2021", "tracelens-mi300-bert"]
)
def test_a_reference_trace_s_pictures_add_up(open_page, name):
    page = open_page(shared_trace(name), width=PHONE)
    assert page.colliding_labels("#picture") == page.colliding_labels("#plot") == []
    assert page.run(VISIT_ALL) == []


@pytest.mark.parametrize("name", scenes.HOSTILE)
def test_a_hostile_name_stays_text_in_the_picture(open_page, tmp_path, name):
    page = open_page(loops.host_bound(tmp_path, name=f"k {name}"))
    page.click('#picture .mark[data-kind="kernel"]')
    assert page.text("#detail strong").startswith("k") and page.one("#tip").is_displayed()
    assert not page.all("b, img") and page.run("return document.title").endswith("unstall report")
    assert not re.search("[\x1b\x07\x9b\u202e]", page.run("return $('step').textContent"))


def test_bytes_that_are_not_text_are_replaced(open_page, tmp_path):
    trace = loops.host_bound(tmp_path, name="a&amp;'\"BAD")
    trace.write_bytes(trace.read_bytes().replace(b"BAD", b"\xff"))
    page = open_page(trace)
    page.click('#picture .mark[data-kind="kernel"]')
    assert page.text("#detail strong") == "a&amp;'\"\ufffd"


# How a dichromat sees linear RGB, after Machado, Oliveira and Fernandes (2009).
SIGHTS = {
    "typical": [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
    "protanopia": [(0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)],
    "deuteranopia": [(0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)],
    "tritanopia": [(1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)],
}
TO_XYZ = [(0.434, 0.376, 0.190), (0.213, 0.715, 0.072), (0.018, 0.109, 0.873)]
COLOURS = """
return Object.fromEntries(arguments[0].map((kind) => {
  const paint = "background: var(--cause); color: var(--ink)";
  const sample = html("i", { "data-kind": kind, style: paint });
  const style = getComputedStyle(document.body.appendChild(sample));
  return [kind, [style.backgroundColor, style.color]];
}));
"""


def linear(colour):
    values = [int(value) / 255 for value in re.findall(r"\d+", colour)]
    return [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in values]


def product(matrix, vector):
    return [max(0, sum(a * b for a, b in zip(row, vector, strict=True))) for row in matrix]


def lab(colour, sight):
    x, y, z = (max(v, 0.009) ** (1 / 3) for v in product(TO_XYZ, product(sight, linear(colour))))
    return 116 * y, 500 * (x - y), 200 * (y - z)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_colours_stay_apart_for_the_colour_blind_and_carry_text(open_page, tmp_path, theme):
    page = open_page(loops.host_bound(tmp_path), theme=theme)
    kinds = [kind for kind in page.run("return report.activities") if kind != "shut-down"]
    colours = page.run(COLOURS, kinds)
    for (name, sight), (one, other) in itertools.product(
        SIGHTS.items(), itertools.combinations(kinds, 2)
    ):
        distance = math.dist(lab(colours[one][0], sight), lab(colours[other][0], sight))
        assert distance > 15, (name, one, other)
    for kind, pair in page.run(COLOURS, page.run("return Object.keys(KINDS)")).items():
        dark, light = sorted(product(TO_XYZ, linear(colour))[1] + 0.05 for colour in pair)
        assert light / dark >= 4.5, kind
