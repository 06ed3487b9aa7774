// The picture of a step: which one is shown, what is chosen in it, and that thing's lines of code.
"use strict";

// The name of a thread or a device takes a row too.
const ROWS_AT_FIRST = 20;
const THREADS_AT_FIRST = 3;
const MARKS_IN_A_PAGE = 20;

const scene = { picture: null, groups: [], chosen: null, highlight: null, allRows: false };
let pictureView = null;

const stepWordsOf = (step) => `step ${(step + 1).toLocaleString("en-US")}`;
const slowestPicture = () => report.pictures.find((picture) => picture.kind === "slow");

function pictureTitle(picture) {
  const { kind, step, ns } = picture;
  const wholeName = report.wholeRun ? "All the windows" : "The whole run";
  const name = kind === "slow" && picture === slowestPicture() ? "The slowest step"
    : { typical: "A typical step", slow: "A slow step", steady: "The work", run: wholeName }[kind];
  const [recorded, untraced] = [lengthOf(picture), kind === "steady" ? report.steadyNs : ns];
  const inflated = untraced < recorded * 0.98;
  const notes = [
    step !== null && `${stepWordsOf(step)} of ${report.stepCount.toLocaleString("en-US")}`,
    inflated && `${timeWords(recorded)} as recorded`,
  ];
  return [`${name}, ${timeWords(untraced ?? recorded)} `,
    html("span", { class: "quiet" }, notes.filter(Boolean).join("; "))];
}

// Whole processes while there is room, and of each only its busiest threads.
function groupsAtFirst(all) {
  const rank = (group) => all.filter((other) => other.process === group.process && !other.onDevice)
    .sort((left, right) => right.calls - left.calls).indexOf(group);
  const wanted = all.filter((group) => group.onDevice || rank(group) < THREADS_AT_FIRST);
  const shown = [];
  for (const group of wanted) {
    const rows = sumOf(shown.map((other) => other.rows.length + 1));
    const startsPart = group.process !== shown.at(-1)?.process || shown.at(-1).onDevice;
    if (startsPart && rows >= ROWS_AT_FIRST - group.rows.length) {
      break;
    }
    shown.push(group);
  }
  return shown.length ? shown : wanted.slice(0, 1);
}

function chooseGroups() {
  const all = groupsOf(scene.picture);
  const first = groupsAtFirst(all);
  const hidden = all.length - first.length;
  const leftOut = [[report.threadsNotDrawn, "more thread"], [report.devicesNotDrawn, "more device"]]
    .filter(([count]) => count).map(([count, noun]) => countWords(count, noun));
  scene.groups = scene.allRows ? all : first;
  show("more-rows", hidden > 0 &&
    (scene.allRows ? "Show fewer" : `Show all threads and devices (${hidden} more)`));
  show("rows-left-out", leftOut.length > 0 && (scene.allRows || !hidden) &&
    `Not drawn: ${leftOut.join(" and ")}.`);
}

const shownRows = () => scene.groups.flatMap((group) => group.rows);
const longestOf = (marks) => marks.reduce((best, mark) => (mark.ns > best.ns ? mark : best), marks[0]);

function judgedMarks() {
  const rows = shownRows();
  const judged = rows.filter((row) => row.device === report.device);
  return (judged.length ? judged : rows).flatMap((row) => row.items);
}

function showLegend(id, present) {
  const entries = (kinds) => kinds.filter((kind) => present.has(kind)).map((kind) =>
    html("span", { "data-kind": kind }, html("span", { class: "swatch" }), KINDS[kind]));
  const part = (name, kinds) => entries(kinds).length > 0 &&
    html("span", { class: "part" }, html("strong", {}, name), entries(kinds));
  show(id, part("Host", ["call", "wait", "running", "blocked"]),
    part("Busy", ["kernel", "copy"]), part("Idle", Object.keys(KINDS).filter(isIdle)));
}

function showPictureLegend() {
  const marks = shownRows().flatMap((row) => row.items);
  showLegend("legend", new Set(marks.map((mark) => mark.note.kind)));
}

function placesOfNote(note) {
  if (note.kind === "launching") {
    return placeOf(note.before) && placeEntry(note.before, { lead: "Before the work from" });
  }
  if (!note.seen) {
    const lead = isBusy(note.kind) ? "Queued at" : note.kind === "running" || note.kind === "blocked"
      ? "Seen at" : "Called at";
    return note.place !== null && placeEntry(note.place, { lead, remark: textOf(note.beneath) });
  }
  const whole = sumOf(note.seen.map((seen) => seen.ns));
  const sides = note.after === note.before ? [["Between two calls at", note.after]]
    : [["After the call at", note.after], ["Before the call at", note.before]];
  return [
    note.seen.map((seen, i) => seen.place !== null && placeEntry(seen.place, {
      lead: note.seen.length > 1 ? `${percentWords(seen.ns / whole)} at` : "Seen at",
      remark: i ? sentence(seen.text) : "",
    })),
    sides.map(([lead, place]) => place !== null && placeEntry(place, { lead })),
  ];
}

// The change that removes this thing's finding, or else the first that touches its line.
function linksOfNote(note) {
  const places = [note.place, note.after, note.before, ...(note.seen ?? []).map((seen) => seen.place)];
  const finding = findings.get(note.finding);
  const touching = isIdle(note.kind) ? report.remedies.filter(({ sites }) =>
    sites.some(({ place }) => place !== null && places.includes(place))) : [];
  const remedy = [report.remedies[finding?.remedy], ...touching].find((one) => one?.worthwhile);
  return html("p", { class: "links" }, remedy && remedyLink(remedy),
    finding?.matters && findingLink(finding));
}

function showDetail(title, length, note) {
  show("detail",
    html("p", { "data-kind": note.kind }, html("span", { class: "swatch" }),
      html("strong", {}, title), " ", html("span", { class: "quiet" }, length)),
    placesOfNote(note), linksOfNote(note));
}

function chooseMark(mark) {
  const { view } = pictureView;
  scene.chosen = mark;
  showDetail(markTitle(mark), markLength(mark), mark.note);
  const shift = mark.end < view.start || mark.start > view.end
    ? (mark.start + mark.end - view.start - view.end) / 2 : 0;
  pictureView.lookAt({ start: view.start + shift, end: view.end + shift });
}

function chooseSlice(slice) {
  const marks = judgedMarks().filter((mark) => mark.note.keys.includes(sliceKey(slice)));
  if (marks.length) {
    chooseMark(longestOf(marks));
    return;
  }
  scene.chosen = null;
  showDetail(capitalised(sentence(slice.text)), "in other steps than this one", slice);
  pictureView.draw();
}

function highlightInPicture(key) {
  scene.highlight = key;
  pictureView?.draw();
}

// It opens on the longest mark of whatever takes the most time.
function openingMark() {
  const marks = judgedMarks();
  const totals = new Map();
  const keyOf = (mark) => mark.note.keys[0];
  marks.forEach((mark) => totals.set(keyOf(mark), (totals.get(keyOf(mark)) ?? 0) + mark.ns));
  const idle = marks.filter((mark) => mark.row.kind === "idle");
  const matters = !report.deviceBound && sumOf(idle.map((mark) => mark.ns)) > 0;
  const among = matters ? idle : marks;
  const most = among.reduce((high, mark) => Math.max(high, totals.get(keyOf(mark))), 0);
  return longestOf(among.filter((mark) => totals.get(keyOf(mark)) === most));
}

function showPicture(picture) {
  Object.assign(scene, { picture, chosen: null });
  chooseGroups();
  show("picture-title", pictureTitle(picture));
  for (const button of $("picture-choices").children) {
    button.setAttribute("aria-pressed", report.pictures[button.dataset.picture] === picture);
  }
  showPictureLegend();
  show("detail");
  pictureView.lookAt(picture);
  const mark = openingMark();
  if (mark) {
    chooseMark(mark);
  }
  drawPlot();
}

function moveAlongRow(by) {
  const marks = (scene.chosen?.row ?? shownRows()[0])?.items;
  if (marks) {
    chooseMark(marks[clamp(marks.indexOf(scene.chosen) + by, 0, marks.length - 1)]);
  }
}

function moveAcrossRows(by) {
  const rows = shownRows();
  const row = rows[clamp(rows.indexOf(scene.chosen?.row) + by, 0, rows.length - 1)];
  const from = scene.chosen ?? pictureView.view;
  const middle = (from.start + from.end) / 2;
  const distance = (mark) => Math.max(mark.start - middle, middle - mark.end, 0);
  if (row) {
    chooseMark(row.items.reduce((best, mark) => (distance(mark) < distance(best) ? mark : best)));
  }
}

function listenToPicture() {
  const actions = {
    "picture-in": () => pictureView.zoomIn(),
    "picture-out": () => pictureView.zoomOut(),
    "picture-fit": () => pictureView.lookAt(scene.picture),
    "more-rows": () => {
      scene.allRows = !scene.allRows;
      chooseGroups();
      showPictureLegend();
      pictureView.draw();
    },
  };
  onClicks(actions);
  const along = (by) => () => moveAlongRow(by);
  onKeys($("picture"), {
    0: actions["picture-fit"],
    ArrowLeft: along(-1), ArrowRight: along(1), Home: along(-Infinity), End: along(Infinity),
    PageUp: along(-MARKS_IN_A_PAGE), PageDown: along(MARKS_IN_A_PAGE),
    ArrowUp: () => moveAcrossRows(-1), ArrowDown: () => moveAcrossRows(1),
  });
}

function pictureSheet(view, width) {
  const sheet = new PictureSheet(scene, view, width);
  $("pale-note").hidden = !sheet.hasPale;
  return sheet;
}

function startPicture() {
  $("step").hidden = !report.pictures.some((picture) => picture.rows.length);
  if ($("step").hidden) {
    return;
  }
  const run = report.wholeRun ? "All windows" : "Whole run";
  const choices = { typical: "Typical", steady: "The work", slow: "Slowest", run };
  show("picture-choices", report.pictures.length > 1 && Object.entries(choices).map(([kind, name]) => {
    const index = report.pictures.findIndex((picture) => picture.kind === kind);
    const click = () => showPicture(report.pictures[index]);
    return index >= 0 && html("button", { type: "button", "data-picture": index, click }, name);
  }));
  pictureView = new Viewport($("picture"), {
    limits: () => scene.picture,
    sheetFor: pictureSheet,
    click: ({ mark }) => chooseMark(mark),
  });
  listenToPicture();
  startPlot();
  showPicture(report.pictures[0]);
}
