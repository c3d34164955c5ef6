/** @import { Region, Report } from "./data" */
import { duration, wholeText } from "./format.js";
import { h } from "./libraries.js";
import { Folded, remarks, shareBar } from "./parts.js";
import { valuesBody } from "./readings.js";
import { numberColumn, table, wordColumn } from "./table.js";
import { link } from "./view.js";

/** @param {Region[]} rows @param {Region | undefined} current @param {string[]} notes */
export function regionsBody(rows, current, notes) {
  const hasThreads = rows.some((row) => row.threads > 1);
  const around = new Set();
  let depth = current?.depth ?? 0;
  for (const row of rows.slice(0, current ? rows.indexOf(current) : 0).reverse()) {
    if (row.depth < depth) around.add(row);
    depth = Math.min(depth, row.depth);
  }
  /** @param {string} title @param {"inclusive" | "exclusive" | "shortest" | "mean" | "longest"} key */
  const time = (title, key) =>
    numberColumn(title, (/** @type {Region} */ row) => (row.threads || row.inclusive ? row[key] : null), duration);
  return [
    table({
      label: "Regions",
      rows,
      depthOf: (row) => row.depth,
      startsOpen: (row) => row.isCostly || around.has(row),
      lookOf: (row) => (row === current ? "chosen" : row.isCostly ? "costly" : ""),
      columns: [
        wordColumn(
          "Region",
          (row) => row.name,
          (row) => link({ region: row === current ? null : row.label }, row.name),
        ),
        numberColumn(
          "Share",
          (row) => row.share,
          (share, row) => shareBar(share, { look: row.isCostly ? "costly" : "" }),
        ),
        time("Inclusive", "inclusive"),
        time("Exclusive", "exclusive"),
        numberColumn("Calls", (row) => row.calls, wholeText),
        hasThreads && numberColumn("Threads", (row) => row.threads, wholeText),
        hasThreads && time("Shortest", "shortest"),
        hasThreads && time("Mean", "mean"),
        hasThreads && time("Longest", "longest"),
      ],
    }),
    remarks([
      ...notes,
      ...(hasThreads
        ? ["The last three columns are one thread's time in the region, which includes its waiting."]
        : []),
    ]),
  ];
}

/** @param {Report} report @param {Region} region */
export const regionByThread = (report, region) =>
  region.byThread.map(({ name, seconds, readings }) =>
    h(Folded, {
      title: `${name}: ${duration(seconds)}`,
      make: () => valuesBody(report, readings, `Values of ${name}`),
    }),
  );
