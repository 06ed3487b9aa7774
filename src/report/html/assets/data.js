// Reads the report's data, as the C files beside this folder write it, and puts numbers into words.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);

// Control characters, and those that reverse the direction of text, are shown as escapes.
const CONTROLS = /[\u0000-\u0008\u000a-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

function escapeControl(character) {
  const code = character.charCodeAt(0);
  const digits = code.toString(16);
  return code < 0x80 ? `\\x${digits.padStart(2, "0")}` : `\\u${digits.padStart(4, "0")}`;
}

const names = report.names.map((text) => (text ?? "").replace(CONTROLS, escapeControl));
const textOf = (index) => names[index ?? 0];
// Keeps each time on one line, and writes its unit as the rest of the page does.
const sentence = (index) => textOf(index).replace(/(\d) ([num]?s)\b/g,
  (_, digit, unit) => `${digit}\u00a0${unit === "us" ? "µs" : unit}`);
const causeName = (index) => report.causes[index].name;

// Both are numbered as in the text report.
report.findings.forEach((finding) => { finding.number = finding.id + 1; });
report.remedies.forEach((remedy, index) => { remedy.number = index + 1; });

const byId = (items) => new Map(items.map((item) => [item.id, item]));
const findings = byId(report.findings);
const stories = byId(report.stories);
const lanes = byId(report.lanes);

// A queue's name includes its device where its process used several.
function laneName(id) {
  const { name, process, device } = lanes.get(id);
  const several = device !== undefined && report.lanes.some((other) =>
    other.process === process && !other.isThread && other.device !== device);
  return several ? `${textOf(name)} of device ${device}` : textOf(name);
}

function pointsOf(finding) {
  return finding.points
    .map(([call, start, height, share, count, low, mean]) =>
      ({ call, start, height, share, count, low, mean }))
    .sort((left, right) => left.call - right.call);
}

// `whole` is all of the culprit's run, of which the call may have waited for only a part.
function stepsOf(story) {
  return story.steps.map(([start, length, cause, phrase, count, ns, lane, culprit, ...single]) => {
    const [wholeStart, wholeLength, origin, link] = single;
    const whole = single.length ? { start: wholeStart, end: wholeStart + wholeLength } : null;
    const end = start + length;
    return { start, end, cause, phrase, count, ns, lane, culprit, whole, origin, link };
  });
}

const NUMBERS_IN_PIECE = 6;

function piecesOf(lane) {
  if (!lane.decoded) {
    lane.decoded = [];
    for (let i = 0, start = 0; i < lane.pieces.length; i += NUMBERS_IN_PIECE) {
      const [since, length, count, busy, name, call] = lane.pieces.slice(i, i + NUMBERS_IN_PIECE);
      start += since;
      lane.decoded.push({ start, end: start + length, count, busy, name, call });
    }
  }
  return lane.decoded;
}

const UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];
const unitFor = (ns) => UNITS.find(([size]) => Math.abs(ns) >= size * 0.9995) ?? UNITS.at(-1);

function timeWords(ns) {
  const [size, unit] = unitFor(ns);
  const value = ns / size;
  const decimals = size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)}\u00a0${unit}`;
}

const lengthOf = (span) => span.end - span.start;
const countWords = (count, noun) =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
const sumOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
// With --always-on, the page's times span the windows, put end to end.
const coveredWords = () => (report.wholeRun ? "the windows" : "the run");

const percentWords = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share || 0)}%`);
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

// Round times between `from` and `to`, at most `most` or so of them.
function ticksBetween(from, to, most) {
  const rough = Math.max((to - from) / Math.max(most, 1), 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const [size, unit] = unitFor(Math.max(Math.abs(from), Math.abs(to)));
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  const first = Math.ceil(from / step);
  const count = clamp(Math.floor(to / step) - first + 1, 0, most + 2);
  return Array.from({ length: count }, (_, i) => (first + i) * step).map((time) =>
    ({ time, label: time ? `${(time / size).toFixed(decimals)} ${unit}` : "0" }));
}
