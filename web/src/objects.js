// The data objects of `record --data`, each with the lines that touch it.
/** @import { DataAccesses, DataObject } from "./data" */
import { magnitude, percent, wholeText } from "./format.js";
import { h } from "./libraries.js";
import { remark, shareBar, statusTag } from "./parts.js";
import { numberColumn, table, wordColumn } from "./table.js";

/** @typedef {DataAccesses & { label: string, object?: DataObject }} ObjectRow */

/** @type {[string, string[]][]} */
const levelGroups = [
  ["L1", ["l1", "fill_buffer"]],
  ["L2", ["l2"]],
  ["L3", ["l3"]],
  ["Neighbour", ["other_cache"]],
  ["Past L1", ["beyond_l1"]],
  ["Memory", ["memory"]],
  ["Remote", ["remote_cache", "remote_memory", "remote"]],
  ["Unknown", ["unknown"]],
];

/** @param {DataObject} object @returns {ObjectRow[]} */
function rowsOfObject(object) {
  const label = object.variable && object.line ? `${object.variable} (${object.name})` : object.name;
  const lines = object.lines
    .filter((place) => place.samples > 0)
    .map((place) => ({
      ...place,
      label: place.file ? `${place.function} (${place.file.split("/").pop()}:${place.line})` : place.function,
    }));
  return [{ ...object, label, object }, ...lines];
}

/** @param {DataObject[]} objects */
export function objectsBody(objects) {
  const rows = objects.flatMap(rowsOfObject);
  /** Left out if no row has anything for it. @param {string} title @param {(row: ObjectRow) => number | null | undefined} key @param {(number: number) => string} text */
  const optional = (title, key, text) => rows.some(key) && numberColumn(title, key, text);
  /** @param {string[]} levels @returns {(row: ObjectRow) => number | null} */
  const servedBy = (levels) => (row) => levels.reduce((sum, level) => sum + (row.levels?.[level] ?? 0), 0) || null;
  const isFirstTouch = objects[0].of === "first_touches";
  return [
    table({
      label: "Data objects",
      rows,
      sortedBy: "Share",
      depthOf: (row) => (row.object ? 0 : 1),
      startsOpen: () => false,
      columns: [
        wordColumn(
          "Object",
          (row) => row.label,
          (row) => [h("span", { class: "name" }, row.label), row.object && statusTag(row.object.status)],
        ),
        numberColumn(
          "Share",
          (row) => row.share,
          (share) => shareBar(share),
        ),
        numberColumn(isFirstTouch ? "Faults" : "Samples", (row) => row.samples, wholeText),
        optional("Latency", (row) => row.latency_share, percent),
        optional("Cycles", (row) => row.mean_latency, wholeText),
        ...levelGroups.map(([title, levels]) => optional(title, servedBy(levels), percent)),
        optional(
          "Size",
          (row) => row.object?.bytes,
          (bytes) => magnitude(bytes, "B"),
        ),
        wordColumn("Kind", (row) => (row.object?.kind === "none" ? "" : (row.object?.kind ?? ""))),
      ],
    }),
    remark(`Shares are of ${isFirstTouch ? "the memory that was first touched" : `the sampled ${objects[0].of}`}.`),
  ];
}
