// Where a difference in time came from, in a comparison and in a study of scaling.
/** @import { Breakdown } from "./data" */
import { capitalised, duration } from "./format.js";
import { h } from "./libraries.js";
import { remark, spanning } from "./parts.js";
import { table } from "./table.js";

/** @type {Record<string, string>} */
const breakdownNouns = { "mpi-site": "MPI site", "openmp-region": "OpenMP region" };

/** What is left of a subtraction below that is its rounding. @param {number} seconds */
const toNanoseconds = (seconds) => Math.round(1e9 * seconds) / 1e9 || 0;

/** @param {number} number @param {string} text */
export const signed = (number, text) => (number > 0 ? `+${text}` : text);

/** A bar from the middle, with its interval. `reach` is the amount at either edge. @param {number} amount @param {number | null} error @param {number} reach @param {string} look */
export function centredBar(amount, error, reach, look) {
  /** @param {number} end */
  const place = (end) => 0.5 + end / reach / 2;
  return h(
    "span",
    { class: "track centred" },
    h("i", { class: look, style: spanning(place(Math.min(amount, 0)), place(Math.max(amount, 0))) }),
    error !== null && h("i", { class: "interval", style: spanning(place(amount - error), place(amount + error)) }),
  );
}

/** @template {string} Key @param {Breakdown<Key>[]} breakdowns @param {[Key, Key, Key]} keys two times and their difference */
export function breakdownsBody(breakdowns, [first, second, change]) {
  const reach = Math.max(
    ...breakdowns.flatMap(({ parts }) => parts.map((part) => Math.abs(part[change]) + (part.error ?? 0))),
  );
  const tables = breakdowns.map(({ by, parts }) => {
    const noun = breakdownNouns[by] ?? by;
    /** @param {Key} key @returns {import("./table.js").Column<(typeof parts)[0]>} */
    const column = (key) => ({
      title: capitalised(key),
      key: (part) => part[key],
      cell: (part) => duration(toNanoseconds(part[key])),
    });
    /** Red or green only if its interval leaves out 0. @param {(typeof parts)[0]} part */
    const look = (part) =>
      part.error === null ? "" : Math.abs(part[change]) <= part.error ? "plain" : part[change] > 0 ? "bad" : "good";
    return table({
      label: `By ${noun}`,
      rows: parts,
      columns: [
        {
          title: `By ${noun}`,
          look: "words",
          cell: ({ name, rank, rest }) => [
            h(rest ? "em" : "span", { class: "name long" }, name),
            rank !== null && h("small", null, ` in rank ${rank}`),
          ],
        },
        {
          ...column(change),
          cell: (part) => [
            signed(toNanoseconds(part[change]), duration(toNanoseconds(part[change]))),
            part.error !== null && h("small", null, ` ± ${duration(part.error)}`),
          ],
        },
        { title: "Less or more", cell: (part) => centredBar(part[change], part.error, reach, look(part)) },
        column(first),
        column(second),
      ],
    });
  });
  return [tables, remark("In each table, the parts add up to the elapsed time.")];
}
