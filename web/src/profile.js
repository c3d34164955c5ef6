// Where the samples fell: the flame graph, the functions, and one function's lines and callers.
/** @import { Profile, SampledEvent, SampledFunction, Slice } from "./data" */
import { FlameGraph } from "./flame.js";
import { counted, magnitude, percent, wholeText } from "./format.js";
import { h } from "./libraries.js";
import { Folded, remark, shareBar } from "./parts.js";
import { numberColumn, table, wordColumn } from "./table.js";
import { chosenPosition, link } from "./view.js";

/** @param {Profile} profile */
export const chosenEvent = ({ events }) => events[chosenPosition("event", events.length) ?? 0];

/** @param {SampledEvent} event @param {number} position */
const functionLink = ({ functions }, position) =>
  link({ function: position, at: "source" }, functions[position].name, { class: "symbol" });

/** @param {SampledEvent} event @param {string} noun */
function functionTable(event, noun) {
  // The time that was not sampled has no samples to spread.
  const rows = event.functions.flatMap((each, position) =>
    each.lines ? [{ ...each, position, spread: each.samples ? each.spread : undefined }] : [],
  );
  const hasSpread = rows.some((row) => row.spread);
  const current = chosenPosition("function", event.functions.length);
  return table({
    label: `Functions of ${event.name}`,
    rows,
    pageSize: 12,
    lookOf: (row) => (row.position === current ? "chosen" : ""),
    columns: [
      wordColumn(
        "Function",
        (row) => row.name,
        (row) => [functionLink(event, row.position), h("small", { class: "description" }, row.module)],
      ),
      numberColumn(
        "Own share",
        (row) => row.share,
        (share) => shareBar(share),
      ),
      event.frames.depths.length > 0 && numberColumn("Inclusive", (row) => row.inclusive, percent),
      numberColumn("Samples", (row) => row.samples, wholeText),
      hasSpread && numberColumn("Fewest", (row) => row.spread?.fewest, wholeText),
      hasSpread &&
        numberColumn(
          "Mean",
          (row) => row.spread?.mean,
          (mean) => magnitude(mean),
        ),
      hasSpread &&
        numberColumn(
          "Most",
          (row) => row.spread?.most,
          (most, row) => [wholeText(most), h("small", null, ` in ${noun} ${row.spread?.busiest}`)],
        ),
    ],
  });
}

/** @param {SampledEvent} event @param {number} leastShare */
function callerTree(event, leastShare) {
  const { depths, functions, shares } = event.callerFrames;
  /** @type {number[]} */
  const path = [];
  const rows = depths.flatMap((depth, frame) => {
    const share = shares[frame];
    path[depth] = share;
    return share < leastShare ? [] : [{ frame, depth, share, ofParent: depth ? share / path[depth - 1] : null }];
  });
  return table({
    label: `Callers of ${event.name}`,
    rows,
    depthOf: (row) => row.depth,
    startsOpen: (row) => row.frame === row.depth && row.depth < 2,
    columns: [
      wordColumn(
        "Function, then its callers",
        (row) => event.functions[functions[row.frame]].name,
        (row) => functionLink(event, functions[row.frame]),
      ),
      numberColumn(
        "Share",
        (row) => row.share,
        (share) => shareBar(share),
      ),
      numberColumn("Of the one above", (row) => row.ofParent, percent),
    ],
  });
}

/** @param {SampledEvent} event */
function threadTree(event) {
  const rows = event.threads
    .toSorted((one, other) => other.share - one.share)
    .flatMap((thread, place) => [
      { ...thread, depth: 0, place, ofThread: /** @type {number | null} */ (null) },
      ...thread.functions.map((each) => ({
        ...each,
        name: event.functions[each.of].name,
        depth: 1,
        place,
        ofThread: each.share / thread.share,
      })),
    ]);
  return table({
    label: `Threads of ${event.name}`,
    rows,
    depthOf: (row) => row.depth,
    startsOpen: (row) => row.place === 0,
    columns: [
      wordColumn("Thread, then its functions", (row) => row.name),
      numberColumn(
        "Share",
        (row) => row.share,
        (share) => shareBar(share),
      ),
      numberColumn("Of the thread", (row) => row.ofThread, percent),
      numberColumn("Samples", (row) => row.samples, wholeText),
    ],
  });
}

/** @param {Profile} profile @param {string} noun */
export function profileBody(profile, noun) {
  const event = chosenEvent(profile);
  const { leastShare, opensCallers, opensThreads } = profile;
  const hasStacks = event.frames.depths.length > 0;
  const events = profile.events.map((each, position) =>
    link({ event: position, frame: null, function: null }, each.name, {
      class: "chip",
      "aria-current": each === event,
    }),
  );
  return [
    events.length > 1 && h("div", { class: "controls" }, events),
    h("p", null, event.heading),
    hasStacks && h(FlameGraph, { key: event.name, event, leastShare }),
    event.functions.length > 0 && functionTable(event, noun),
    event.functionsLeftOut > 0 &&
      remark(`This leaves out ${counted(event.functionsLeftOut, "colder function")}: see --top.`),
    hasStacks &&
      h(Folded, {
        title: "Who called each hot function",
        isOpen: opensCallers,
        make: () => callerTree(event, leastShare),
      }),
    event.threads.length > 0 &&
      h(Folded, { title: "Each thread's functions", isOpen: opensThreads, make: () => threadTree(event) }),
    opensThreads && event.threads.length === 0 && remark("The samples are not divided between threads."),
  ];
}

/** @param {SampledFunction} sampled */
function lineTable({ name, lines = [], share = 0 }) {
  return table({
    label: `Lines of ${name}`,
    rows: lines,
    sortedBy: "Of the function",
    pageSize: 12,
    columns: [
      wordColumn("Line", (line) => line.place),
      numberColumn(
        "Of the function",
        (line) => (share ? line.share / share : null),
        (part) => shareBar(part),
      ),
      numberColumn("Of all", (line) => line.share, percent),
      numberColumn("Samples", (line) => line.samples, wholeText),
      lines.some((line) => line.text) && {
        title: "Source",
        cell: (line) => h("code", null, line.text),
        look: "source",
      },
    ],
  });
}

/** The chosen function, or else the hottest. @param {SampledEvent} event */
export function sourceBody(event) {
  const sampled = event.functions[chosenPosition("function", event.functions.length) ?? 0];
  const { name, module, share, inclusive, lines, callers } = sampled;
  const shares = [
    share !== undefined && `${percent(share)} of the samples are its own`,
    inclusive !== undefined && `${percent(inclusive)} have it on their stack`,
  ];
  const hasLines = lines?.some((line) => line.place !== "no line");
  return [
    h("h3", { class: "symbol" }, name),
    h("p", null, [`In ${module}`, ...shares].filter(Boolean).join("; "), "."),
    hasLines ? lineTable(sampled) : !!lines?.length && remark("Its lines are not known. They need a build with -g."),
    !!callers?.length &&
      table({
        label: `Direct callers of ${name}`,
        rows: callers,
        columns: [
          wordColumn(
            "Called by",
            (caller) => event.functions[caller.of].name,
            (caller) => functionLink(event, caller.of),
          ),
          numberColumn(
            "Of the function",
            (caller) => (inclusive ? caller.share / inclusive : null),
            (part) => shareBar(part),
          ),
          numberColumn("Of all", (caller) => caller.share, percent),
        ],
      }),
  ];
}

/** The functions with the most of one rank's samples. @param {NonNullable<Slice["functions"]>[0]} rows @param {string} whose */
export const ownFunctionsBody = (rows, whose) =>
  table({
    label: "Hottest functions",
    rows,
    columns: [
      wordColumn(
        "Function",
        (row) => row.name,
        (row) => h("span", { class: "name symbol" }, row.name),
      ),
      numberColumn(
        `Of ${whose}`,
        (row) => row.share,
        (share) => shareBar(share),
      ),
      numberColumn(
        "Of the whole job",
        (row) => row.overall,
        (share) => shareBar(share, { look: "plain" }),
      ),
    ],
  });
