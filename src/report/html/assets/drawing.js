// Draws one view of a story: the lanes dimmed, and on top of them the call and its chain.
"use strict";

const NAME_PIXELS = { wide: 150, narrow: 84 };
const MOST_ARROWS = 40;
// An arrow between narrower steps would hide them.
const ARROW_ROOM = 10;
const LABEL_ROOM = 50;
// The queue that runs next stood still for these.
const IDLE_CAUSES = ["interop", "compile", "device-gap"];

class Drawing extends Sheet {
  constructor(story, shownLanes, view, width) {
    super(view, width, width > NARROW_PIXELS ? NAME_PIXELS.wide : NAME_PIXELS.narrow);
    Object.assign(this, { story, steps: stepsOf(story), lit: litLanes(story) });
    // What the pointer can find; later ones lie on top.
    this.targets = [];
    this.tops = new Map();
    this.height = LAYOUT.ruler + LAYOUT.gap / 2;
    for (const lane of shownLanes) {
      this.tops.set(lane.id, this.height);
      this.height += LAYOUT.bar * (lane.id === story.lane ? 2 : 1) + LAYOUT.gap;
    }
    this.drawRuler();
    shownLanes.forEach((lane) => this.drawLane(lane));
    this.drawIdleQueues();
    this.drawChain();
    this.drawEffects();
    this.drawCall();
    this.drawRelatedCalls();
    this.drawArrows();
  }

  target(box, words, call) {
    this.targets.push({ box, words, call });
  }

  targetAt({ x, y }) {
    return this.targets.findLast(({ box }) => {
      const reach = box.width < LAYOUT.reach ? LAYOUT.reach : 0;
      return y >= box.y && y <= box.y + box.height && x >= box.x - reach &&
        x <= box.x + box.width + reach;
    });
  }

  // Near the call, times count from its start. Further off, they count from the run's.
  drawRuler() {
    const { story, view } = this;
    const near = lengthOf(view) < report.wall && Math.abs(view.start - story.start) < view.start;
    const origin = near ? story.start : 0;
    const band = this.box(story, LAYOUT.ruler);
    if (band) {
      this.bar({ ...band, height: this.height - LAYOUT.ruler }, "band");
    }
    const far = report.wholeRun ? ["in the windows"] : ["from the run's start", "in the run"];
    this.label({ x: -4, y: 0, width: this.names + 4, height: LAYOUT.ruler }, "tick",
      ...(near ? ["from the call's start", "in the call"] : far));
    this.drawTicks(origin);
  }

  drawLaneName(lane, top) {
    const box = { x: -4, y: top, width: this.names + 6, height: LAYOUT.bar };
    this.label(box, this.lit.has(lane.id) ? "lane-name on-chain" : "lane-name",
      laneName(lane.id).replace(/^the /, "").replace(" of device ", ", dev "));
    this.target(box, () => [textOf(lane.name), textOf(lane.owner)]);
    if (lane.id === this.story.lane) {
      this.label({ ...box, y: top + LAYOUT.bar }, "lane-name", "why so long");
    }
  }

  // Each lane is two paths, with at most one rectangle for a pixel, however many pieces it has.
  drawLane(lane) {
    const top = this.tops.get(lane.id);
    const covered = this.litSpans(lane.id);
    const paths = { dimmed: [], merged: [] };
    let drawnTo = 0;
    this.drawLaneName(lane, top);
    for (const piece of piecesOf(lane)) {
      const box = this.box(piece, top);
      if (!box || box.x + box.width < drawnTo + 1) {
        continue;
      }
      drawnTo = box.x + box.width;
      const width = box.width > LAYOUT.reach ? box.width - 1 : box.width;
      paths[piece.count > 1 ? "merged" : "dimmed"]
        .push(`M${box.x},${top}h${width}v${box.height}h${-width}z`);
      this.target(box, () => pieceWords(piece, lane), piece.count === 1 && piece.call);
      if (box.width > 5 * LAYOUT.letter && !covered.some((span) => overlap(span, piece))) {
        this.label(box, "dimmed-label", pieceWords(piece, lane)[0]);
      }
    }
    for (const [kind, path] of Object.entries(paths)) {
      this.shapes.push(svg("path", { class: kind, d: path.join("") }));
    }
  }

  litSpans(lane) {
    const { story, steps } = this;
    return [story, story.own, ...story.losses, ...steps].filter((span) => span?.lane === lane);
  }

  drawIdleQueues() {
    this.steps.forEach((step, i) => {
      const next = this.steps[i + 1];
      const idle = step.lane === null && step.count === 1 && next?.count === 1 &&
        IDLE_CAUSES.includes(causeName(step.cause));
      const box = idle && this.box(step, this.tops.get(next.lane));
      if (box && box.width > LAYOUT.reach) {
        this.bar(box, "idle", { "data-cause": causeName(step.cause) });
        this.label(box, "dimmed-label", "idle");
        this.target(box, () => stepWords(step, this.story));
      }
    });
  }

  drawChain() {
    const onLanes = this.steps.filter((step) => step.lane !== null);
    for (const step of onLanes) {
      const box = step.whole && this.box(step.whole, this.tops.get(step.lane));
      if (box && lengthOf(step.whole) > lengthOf(step)) {
        this.bar(box, "whole", { "data-cause": causeName(step.cause) });
        this.target(box, () => stepWords(step, this.story), step.origin);
      }
    }
    for (const step of onLanes) {
      const box = this.box(step, this.tops.get(step.lane));
      if (box) {
        const name = textOf(step.culprit);
        this.bar(box, "lit", { "data-cause": causeName(step.cause), "data-culprit": name });
        this.label(box, "lit-label", `${name} ${timeWords(step.ns)}`, name);
        this.target(box, () => stepWords(step, this.story), step.origin);
      }
    }
  }

  drawEffects() {
    const { own, losses } = this.story;
    const ownBox = own && this.box(own, this.tops.get(own.lane));
    if (ownBox && !this.steps.some((step) => step.origin === this.story.id)) {
      this.shapes.push(svg("rect", { class: "own", rx: 2, ...ownBox }));
      // A loss is drawn over it, with a label of its own.
      if (!losses.some((loss) => loss.lane === own.lane && overlap(loss, own))) {
        this.label(ownBox, "", textOf(own.name));
      }
      this.target(ownBox, () =>
        [textOf(own.name), `Queued by this call; ran for ${timeWords(lengthOf(own))}`]);
      this.drawQueuing(this.story, own);
    }
    for (const loss of losses) {
      const box = this.box(loss, this.tops.get(loss.lane));
      const cause = report.causes[loss.cause];
      const lost = `${timeWords(lengthOf(loss))} lost`;
      if (box) {
        this.bar(box, "loss", { "data-cause": cause.name });
        this.label(box, "lit-label", `${lost}: ${cause.phrase}`, lost);
        this.target(box, () => [`${lost} because of this call`, capitalised(cause.phrase)]);
        this.drawQueuing(this.story, loss);
      }
    }
  }

  // Under the call lie its causes. Where merged steps overlap, the larger is drawn last.
  drawCall() {
    const story = this.story;
    const top = this.tops.get(story.lane);
    const box = this.box(story, top);
    if (!box) {
      this.pointToCall(top + LAYOUT.bar);
      return;
    }
    const title = `${textOf(story.api)} ${timeWords(lengthOf(story))}`;
    this.bar(box, "call");
    this.label(box, "call-label", `${title}\u2003${textOf(story.site)}`, title, textOf(story.api));
    this.target(box, () => [title, textOf(story.site)]);
    for (const step of this.runsOfOneCause().sort((left, right) => left.ns - right.ns)) {
      const under = this.box(step, top + LAYOUT.bar);
      const time = timeWords(step.ns);
      if (under) {
        this.bar(under, "segment", { "data-cause": causeName(step.cause) });
        this.label(under, "lit-label", `${time}: ${stepPhrase(step)}`,
          `${time} ${causeName(step.cause)}`, time, "");
        this.target(under, () => stepWords(step, story));
      }
    }
  }

  pointToCall(top) {
    const { story, view } = this;
    const before = story.end < view.start;
    const words = before ? `← The call was ${timeWords(view.start - story.end)} earlier.`
      : `The call is ${timeWords(story.start - view.end)} later. →`;
    const place = { x: before ? this.names + 4 : this.width, y: top + LAYOUT.bar / 2 };
    this.labels.push(svg("text", { class: before ? "tick" : "tick right", ...place }, words));
  }

  // Joins steps of one cause that touch on screen and are too narrow for a label, so that the
  // strip under the call reads as a few blocks.
  runsOfOneCause() {
    const pixels = (from, to) => this.x(to) - this.x(from);
    const narrow = (span) => pixels(span.start, span.end) < LABEL_ROOM;
    const runs = [];
    const latest = new Map();
    for (const step of this.steps) {
      const run = latest.get(step.cause);
      if (run && pixels(run.end, step.start) < 1 && narrow(step) && (run.joined || narrow(run))) {
        Object.assign(run, {
          joined: true, whole: null, origin: null, end: Math.max(run.end, step.end),
          ns: run.ns + step.ns, count: run.count + step.count,
          culprit: run.culprit === step.culprit ? run.culprit : 0,
          phrase: run.phrase === step.phrase ? run.phrase : 0,
        });
      } else {
        runs.push({ ...step });
        latest.set(step.cause, runs.at(-1));
      }
    }
    return runs;
  }

  drawQueuing(call, work) {
    const [from, to] = [this.tops.get(call.lane), this.tops.get(work.lane)];
    const time = clamp(work.start, call.start, call.end);
    if (this.sees(time) && this.sees(work.start) && from !== undefined && to !== undefined) {
      const d = `M${this.x(time)},${from + 2 * LAYOUT.bar}L${this.x(work.start)},${to}`;
      this.shapes.push(svg("path", { class: "queued", d }));
    }
  }

  drawRelatedCalls() {
    for (const call of this.story.related) {
      const box = this.box(call, this.tops.get(call.lane));
      const step = this.steps.find((candidate) => candidate.origin === call.id);
      if (!box || step?.lane === call.lane) {
        continue;
      }
      const role = step ? `Queued ${textOf(step.culprit)}`
        : this.steps.some((other) => other.link === call.id) ? "Made the event on the chain"
          : "Caused part of this wait";
      this.bar(box, "related");
      this.target(box, () => [`${textOf(call.api)} (call ${call.id})`, role, textOf(call.site)],
        call.id);
    }
  }

  arrow(fromTime, fromTop, toTime, toTop) {
    if (!this.sees(fromTime) || !this.sees(toTime) || fromTop === undefined || toTop === undefined) {
      return;
    }
    const down = toTop > fromTop ? 1 : -1;
    const [x1, y1] = [this.x(fromTime), fromTop + LAYOUT.bar / 2];
    const [x2, y2] = [this.x(toTime), toTop + (down > 0 ? 0 : LAYOUT.bar)];
    this.labels.push(
      svg("path", { class: "arrow", d: `M${x1 - 3},${y1}H${x2}V${y2 - 5 * down}` }),
      svg("path", { class: "arrow-head", d: `M${x2},${y2}l-4,${-7 * down}h8z` }));
  }

  // Wherever the chain changes lanes, and from its last step to the call's return.
  drawArrows() {
    const chain = this.steps.filter((step) => step.lane !== null);
    const wide = (step) => this.x(step.end) - this.x(step.start) >= ARROW_ROOM;
    const hops = chain.slice(1).map((to, i) => [chain[i], to]).filter(([from, to]) =>
      from.lane !== to.lane && from.count + to.count === 2 && (wide(from) || wide(to)));
    for (const [from, to] of hops.filter(([hop]) => this.sees(hop.end)).slice(0, MOST_ARROWS)) {
      this.arrow(from.end, this.tops.get(from.lane), to.start, this.tops.get(to.lane));
    }
    const last = chain.at(-1);
    if (last && wide(this.story) && this.sees(last.end) && this.sees(this.story.end)) {
      this.drawReturn(last);
    }
  }

  // It goes round the outside, clear of the arrows between the lanes.
  drawReturn(last) {
    const [from, to] = [last, this.story].map((span) => this.tops.get(span.lane) + LAYOUT.bar / 2);
    const [x, y] = [this.x(this.story.end), to + LAYOUT.bar];
    this.labels.push(
      svg("path", { class: "arrow", d: `M${this.x(last.end)},${from}H${x + 14}V${y}h-9` }),
      svg("path", { class: "arrow-head", d: `M${x},${y}l7,-4v8z` }));
  }
}

function overlap(one, other) {
  return one.start < other.end && one.end > other.start;
}

function litLanes(story) {
  const spans = [story, story.own, ...story.losses, ...stepsOf(story)];
  return new Set(spans.map((span) => span?.lane).filter((lane) => lanes.has(lane)));
}
