// Where a job's time went, from "countwise profile".
/** @import { JobTime, MpiSite, Report, Split } from "./data" */
import { counted, duration, magnitude, percent, wholeText } from "./format.js";
import { h } from "./libraries.js";
import { Folded, remark, remarks, shareBar, statusTag } from "./parts.js";
import { numberColumn, table, wordColumn } from "./table.js";
import { stepChart } from "./timeline.js";
import { link } from "./view.js";

/** The colours of a split's parts. */
const partColours = ["computing", "mpi", "openmp", "idle", "io"];
const goodEfficiency = 0.8;

/** @param {Split} split */
const splitTotal = (split) => split.reduce((sum, seconds) => sum + seconds, 0);

/** The positions of the parts that would not show as 0.0% in every split. @param {JobTime} time @param {Split[]} splits */
const partsInUse = ({ parts }, splits) =>
  [...parts.keys()].filter((part) => splits.some((split) => split[part] / splitTotal(split) >= 0.0005));

/** @param {JobTime} time @param {number} part */
const partKey = ({ parts }, part) => [
  h("i", { class: "key", style: { background: `var(--${partColours[part]})` } }),
  parts[part].title,
];

/** @param {number[]} parts @param {Split} split */
function splitBar(parts, split) {
  const pieces = parts.map((part) =>
    h("i", {
      style: { width: `${(100 * split[part]) / splitTotal(split)}%`, background: `var(--${partColours[part]})` },
    }),
  );
  return h("span", { class: "split" }, pieces);
}

/** @typedef {{ name: Children, split: Split, isWhole?: boolean }} SplitRow */

/** The reason of each that is not exact, once. @param {Report} report @param {(import("./data").Amount & { title: string })[]} amounts */
function caveatsOf({ reasons }, amounts) {
  /** @type {Map<string, string[]>} */
  const titles = new Map();
  for (const { title, reason, status } of amounts) {
    if (reason === undefined) continue;
    const sentence = `${status.replace("-", " ")}: ${reasons[reason]}.`;
    titles.set(sentence, [...(titles.get(sentence) ?? []), title]);
  }
  return [...titles].map(([sentence, some]) => `${some.join(", ")}: ${sentence}`);
}

/** @param {Report} report @param {JobTime} time @param {SplitRow[]} rows @param {Children} overTime */
export function timeBody(report, time, rows, overTime) {
  /** @param {number} part */
  const column = (part) => ({
    title: time.parts[part].title,
    heading: partKey(time, part),
    cell: (/** @type {SplitRow} */ { split }) => percent(split[part] / splitTotal(split)),
  });
  const isWhole = time.parts.every(({ value }) => value !== null);
  // One rank's I/O can be most of its time, and next to none of the job's.
  const parts = partsInUse(
    time,
    rows.map((row) => row.split),
  );
  const whole = `Shares are of thread-seconds: ${counted(time.threads, "thread")} for ${duration(time.seconds)}.`;
  const measured = time.parts.map((part) => (part.value === null ? "not measured" : duration(part.value)));
  return [
    // Without every part, there is no whole to take shares of.
    isWhole
      ? table({
          label: "Time",
          rows: rows.filter(({ split }) => splitTotal(split) > 0),
          lookOf: (row) => (row.isWhole ? "costly" : ""),
          columns: [
            { title: "Of", cell: (row) => row.name, look: "words" },
            { title: "Split", cell: (row) => splitBar(parts, row.split), look: "wide" },
            ...parts.map(column),
            { title: "Thread-seconds", cell: (row) => duration(splitTotal(row.split)) },
          ],
        })
      : h(
          "p",
          null,
          time.parts.map((part, position) => `${part.title}: ${measured[position]}. `),
        ),
    remarks([...(isWhole ? [whole] : []), ...caveatsOf(report, time.parts)]),
    isWhole && overTime,
  ];
}

/** @param {JobTime} time @param {string} whose */
export function splitOverTime(time, whose) {
  const { ends, splits } = time.timeline;
  if (ends.length <= 1) return null;
  const parts = partsInUse(time, [time.split]);
  // Each layer is drawn over the taller one behind it.
  const layers = parts.toReversed().map((part) => ({
    values: splits.map((split) => splitTotal(split.slice(0, part + 1)) / splitTotal(split) || null),
    stroke: partColours[part],
    fill: partColours[part],
  }));
  /** @param {number} step */
  const describe = (step) =>
    parts
      .map((part) => `${time.parts[part].title} ${percent(splits[step][part] / splitTotal(splits[step]) || 0)}`)
      .join(", ");
  const label = `The split of ${whose}, over time`;
  return h(
    "figure",
    null,
    h("figcaption", null, label),
    stepChart({ label, height: 170, ends, layers, top: 1, text: percent, describe }),
  );
}

/** @param {Report} report @param {JobTime} time */
export const efficienciesBody = (report, { efficiencies }) => [
  table({
    label: "Efficiencies",
    rows: efficiencies,
    depthOf: (row) => row.depth,
    startsOpen: () => true,
    columns: [
      {
        title: "Efficiency",
        cell: (row) => [h("span", { class: "name" }, row.title), statusTag(row.status)],
        look: "words",
      },
      {
        title: "Value",
        cell: ({ value, error }) => [
          shareBar(value, { error, look: (value ?? 1) < goodEfficiency ? "costly" : "" }),
          error !== undefined && h("small", { class: "description" }, `± ${percent(error)}`),
        ],
      },
      { title: "Meaning", cell: (row) => h("small", null, row.meaning), look: "prose" },
    ],
  }),
  remarks([
    `Each is the product of those below it. Red is under ${100 * goodEfficiency}%.`,
    ...caveatsOf(report, efficiencies),
  ]),
];

/** @param {string} label @param {MpiSite[]} rows @param {boolean} hasRanks @param {boolean} hasAllRanks */
const mpiTable = (label, rows, hasRanks, hasAllRanks) =>
  table({
    label,
    rows,
    pageSize: 8,
    columns: [
      wordColumn(
        "Call",
        (row) => row.function,
        (row) => [h("span", { class: "name symbol" }, row.function), h("small", { class: "description" }, row.site)],
      ),
      numberColumn(
        "Of all time",
        (row) => row.share,
        (share) => shareBar(share),
      ),
      numberColumn("Time", (row) => row.seconds, duration),
      hasAllRanks && numberColumn("Waiting", (row) => row.waiting, duration),
      hasAllRanks && numberColumn("Transfer", (row) => row.transfer, duration),
      numberColumn(
        "Calls",
        (row) => row.calls,
        (calls) => magnitude(calls, "", true),
      ),
      numberColumn(
        "Sent",
        (row) => row.bytes,
        (bytes) => magnitude(bytes, "B"),
      ),
      hasRanks &&
        numberColumn(
          "Longest",
          (row) => row.longestSeconds || null,
          (seconds, row) => [
            duration(seconds),
            h(
              "small",
              { class: "description" },
              link({ rank: row.longestRank, at: "ranks" }, `rank ${row.longestRank}`),
            ),
          ],
        ),
    ],
  });

/** @param {JobTime} time @param {boolean} hasRanks */
export const mpiBody = ({ mpiSites, mpiFunctions, hasAllRanks }, hasRanks) => [
  mpiTable("MPI sites", mpiSites, hasRanks, hasAllRanks),
  remark([
    hasRanks && "Times are added up over the ranks. ",
    hasAllRanks
      ? "Waiting and transfer are each the least that the calls show, and the rest could be either."
      : "Only the whole job has waiting and transfer, since it takes every rank's calls to tell them apart.",
    hasRanks && " The rank that is longest in a call has usually waited for a slower one.",
  ]),
  h(Folded, { title: "By MPI function", make: () => mpiTable("MPI functions", mpiFunctions, false, hasAllRanks) }),
];

/** @param {JobTime} time */
export const openmpBody = ({ parallelRegions }) => [
  table({
    label: "Parallel regions",
    rows: parallelRegions,
    pageSize: 8,
    columns: [
      wordColumn(
        "Region",
        (row) => row.site,
        (row) => h("span", { class: "name symbol" }, row.site),
      ),
      numberColumn("Calls", (row) => row.calls, wholeText),
      numberColumn("Threads", (row) => row.threads, wholeText),
      numberColumn("Busy", (row) => row.busy, duration),
      numberColumn("Imbalance", (row) => row.imbalance, duration),
      numberColumn("Scheduling", (row) => row.scheduling, duration),
      numberColumn("Idle before it", (row) => row.idleBefore, duration),
    ],
  }),
  remark(
    "Times are added up over the threads and ranks. Threads are idle before a region while one of them does serial work.",
  ),
];

/** @param {JobTime} time @returns {[Children, Children][]} */
export function timeCards({ parts, split, efficiencies: [efficiency] }) {
  const isWhole = parts.every(({ value }) => value !== null);
  const shares = parts.flatMap(({ title, status }, part) => {
    const share = split[part] / splitTotal(split);
    return isWhole && share >= 0.01 ? [{ title, status, value: share }] : [];
  });
  return [...(efficiency ? [efficiency] : []), ...shares].map(({ title, status, value }) => [
    title,
    value !== null && [percent(value), statusTag(status)],
  ]);
}
