// The run as a whole: the verdict, a step's make-up, the late rank, the program's own timers, the
// devices, the top kernels, the longest wait, and the whole run's stalls.
"use strict";

const SMALLEST_SLICE_SHARE = 0.02;
const SMALLEST_REST_SHARE = 0.001;
const ACCOUNT_PLACES = 2;
const TIMERS_AT_FIRST = 2;
const KERNELS_AT_FIRST = 5;
const WAIT_PARTS = 4;
const STALLS_AT_FIRST = 5;

function showHeader() {
  const program = textOf(report.program) || textOf(report.input) || "unstall";
  document.title = `${program}: unstall report`;
  show("program", program);
  show("run", sentence(report.run));
  show("outlook", sentence(report.outlook));
  show("start-up", sentence(report.startUp));
  show("calls", sentence(report.calls));
  show("warnings", report.warnings.map((text) => html("p", {}, "Warning: ", prose(text))));
  show("to-warnings", report.warnings.length && countWords(report.warnings.length, "warning"));
  $("to-warnings").addEventListener("click", () => goTo($("warnings")));
}

// It is the list's own first entry, and the larger change that this one opens the way for.
function showHeadline() {
  const first = report.remedies.find((remedy) => remedy.worthwhile);
  const named = [first, report.remedies[first?.enables]].filter(Boolean);
  show("headline", named.map((remedy) => html("p", {}, remedyLink(remedy), " ",
    html("span", { class: "pill saves" }, sentence(remedy.saving)), " ",
    html("span", { class: "quiet" }, !remedy.steady && "at start-up ",
      placeCode(remedy.sites[0]?.place)))));
}

// `parts` are [kind, time].
function stackedBar(parts) {
  const whole = sumOf(parts.map(([, ns]) => ns));
  return html("div", { class: "stack", "aria-hidden": true }, parts.filter(([, ns]) => ns > 0).map(([kind, ns]) =>
    html("span", { "data-kind": kind, style: `flex-grow: ${(1000 * ns) / whole}`,
      title: `${KINDS[kind]}: ${percentWords(ns / whole)}` })));
}

function sliceCells({ ns, text, place }, whole) {
  return [
    html("strong", {}, timeWords(ns)),
    html("span", { class: "quiet" }, percentWords(ns / whole)),
    html("span", { class: "swatch" }),
    html("span", {}, text === undefined ? KINDS.rest : sentence(text), " ", placeCode(place)),
  ];
}

const plainSlice = (slice, whole) =>
  html("div", { class: "slice", "data-kind": slice.kind }, sliceCells(slice, whole));

// It lights its stretches in the picture, and leads to the longest of them.
function linkedSlice(slice, whole) {
  const highlight = (key) => () => highlightInPicture(key);
  const key = sliceKey(slice);
  return html("button", {
    type: "button", class: "slice", "data-kind": slice.kind, click: () => chooseSlice(slice),
    pointerenter: highlight(key), pointerleave: highlight(null),
    focus: highlight(key), blur: highlight(null),
  }, sliceCells(slice, whole));
}

// A bar and a row for each slice that is more than a trifle. They add up to the whole.
function breakdown(account) {
  const { slices, ns } = account;
  const isMakeUp = account === report.makeUp;
  const row = isMakeUp ? linkedSlice : plainSlice;
  const shown = slices.filter((slice) =>
    (isMakeUp && isBusy(slice.kind)) || slice.ns >= ns * SMALLEST_SLICE_SHARE);
  const rest = { kind: "rest", ns: ns - sumOf(shown.map((slice) => slice.ns)) };
  return shown.length > 0 && [
    (isMakeUp || shown.length > 1) && stackedBar([...shown, rest].map((slice) => [slice.kind, slice.ns])),
    shown.map((slice) => row(slice, ns)),
    rest.ns >= ns * SMALLEST_REST_SHARE && plainSlice(rest, ns),
  ];
}

function showMakeUp() {
  const judged = report.devices.length > 1 && report.devices.find(({ id }) => id === report.device);
  $("make-up").hidden = !report.makeUp.slices.length;
  show("make-up-heading", report.stepCount
    ? `Where a step's ${timeWords(report.stepNs)} go` : `Where the ${timeWords(report.steadyNs)} go`,
  judged && html("span", { class: "quiet" }, ` on ${deviceName(judged)}`));
  show("slices", breakdown(report.makeUp));
}

function accountCard(account) {
  const places = new Set(account.slices.map(({ place }) => place).filter((at) => placeOf(at)?.source));
  return html("section", {}, html("h2", {}, sentence(account.heading)), breakdown(account),
    [...places].slice(0, ACCOUNT_PLACES).map((place) => placeEntry(place)));
}

function showAccounts() {
  const timers = report.timers.map(accountCard);
  const more = timers.splice(TIMERS_AT_FIRST);
  const leftOut = report.timerCount - report.timers.length;
  show("ranks", report.ranks.heading && accountCard(report.ranks));
  show("timers", timers, more.length > 0 &&
    html("details", {}, html("summary", {}, countWords(more.length, "more timer")), more),
  leftOut > 0 && html("p", { class: "quiet" }, `${countWords(leftOut, "more timer")} not in this page`));
}

function deviceName({ name, owner }) {
  const several = report.devices.some((device) => device.owner !== owner);
  return several ? `${textOf(name)} of ${textOf(owner)}` : textOf(name);
}

function showDevices() {
  $("devices").hidden = report.devices.length < 2;
  show("device-list", report.devices.map((device) => {
    const parts = sharesOf(device.shares, report.steadyNs);
    const busy = sumOf(parts.filter(([kind]) => isBusy(kind)).map(([, ns]) => ns));
    return html("div", { class: "device" }, html("span", {}, deviceName(device)),
      html("span", { class: "quiet" }, `busy ${percentWords(busy / report.steadyNs)}`),
      stackedBar(parts));
  }), report.devicesLeftOut > 0 &&
    html("p", { class: "quiet" }, `${countWords(report.devicesLeftOut, "more device")} not in this page`));
}

function kernelRow(kernel) {
  const steps = report.kernelSteps;
  const each = Math.round(kernel.count / steps);
  const times = each ? `×${each.toLocaleString("en-US")}` : `${countWords(kernel.count, "time")} in all`;
  return html("div", { class: "kernel", "data-kind": "kernel" },
    html("strong", {}, timeWords(kernel.ns / steps)),
    html("span", { class: "quiet" }, percentWords(kernel.ns / report.busyNs)),
    html("div", { class: "bar", style: `width: ${(100 * kernel.ns) / report.kernels[0].ns}%` }),
    html("span", { title: textOf(kernel.fullName) }, textOf(kernel.name), " ",
      html("span", { class: "quiet" }, times)));
}

function showKernels() {
  const rows = report.kernels.map(kernelRow);
  const more = rows.splice(KERNELS_AT_FIRST);
  $("kernels").hidden = !report.deviceBound || !rows.length;
  show("kernels-heading", `Top kernels${report.stepCount ? ", in a step" : ""}`,
    html("span", { class: "quiet" }, " with their share of the busy time"));
  show("kernel-list", rows, more.length > 0 &&
    html("details", {}, html("summary", {}, countWords(more.length, "more kernel")), more));
}

function showLongestWait() {
  const wait = report.longestWait;
  $("wait").hidden = !wait;
  if (!wait) {
    return;
  }
  const story = stories.get(wait.call);
  show("wait-heading", "The longest wait", report.wholeRun && " in the windows",
    `: ${timeWords(lengthOf(story))} in ${textOf(story.api)}`, story.unfinished && ", unfinished");
  show("wait-place", placeEntry(wait.place));
  show("wait-parts", partRows(story, WAIT_PARTS));
  show("wait-link", link("See this call's timeline", () => {
    chooseFinding(findings.get(wait.finding) ?? state.finding, wait.call);
    goTo($("timeline"), $("story"));
    writeAddress();
  }));
}

const timesTable = (rows) => html("table", { class: "parts" }, rows.map(([ns, ...words]) =>
  html("tr", {}, html("td", {}, timeWords(ns)), html("td", {}, words))));

const stallEntry = (stall) => html("div", { class: "stall" },
  html("p", {}, html("strong", {}, sentence(stall.call)), " ", code(textOf(stall.place))),
  timesTable([[stall.ns, textOf(stall.cause), stall.inferred && " (inferred)"]]));

function showWholeRun() {
  $("whole-run").hidden = !report.wholeRun;
  if (!report.wholeRun) {
    return;
  }
  const { heading, stalls, totals } = report.wholeRun;
  const first = stalls.filter((stall) => stall.news).slice(0, STALLS_AT_FIRST);
  const more = stalls.filter((stall) => !first.includes(stall));
  show("whole-run-heading", sentence(heading));
  show("stalls", first.map(stallEntry), more.length > 0 &&
    html("details", {}, html("summary", {}, countWords(more.length, "more stall")), more.map(stallEntry)),
  html("details", {}, html("summary", {}, "The functions with the most time in all"),
    timesTable(totals.map(({ api, count, ns }) => [ns, `${textOf(api)}, ${countWords(count, "call")}`]))));
}

function showSummary() {
  showHeader();
  showHeadline();
  showMakeUp();
  showAccounts();
  showDevices();
  showKernels();
  showLongestWait();
  showWholeRun();
}
