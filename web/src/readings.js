// The values of a run or a region: as headline cards, as a table, and as a CPI stack or a top-down tree.
/** @import { Amount, Quantity, Reading, Report } from "./data" */
import { counted, firstFew, magnitude, percent } from "./format.js";
import { h } from "./libraries.js";
import { Folded, remarks, shareBar, statusTag, tag, terms } from "./parts.js";
import { numberColumn, table, wordColumn } from "./table.js";

const headlineNames = ["ipc", "gflops", "memory_bandwidth", "thread_memory_bandwidth", "vector_share", "package_power"];
const mostCards = 6;
const shortTable = 12;

/** @param {Quantity} quantity @param {number | null | undefined} number */
export const quantityText = ({ unit, isWhole }, number) => magnitude(number, unit, isWhole);

/** @param {Quantity} quantity @param {Amount} amount */
const amountWithError = (quantity, { value, error }) => [
  h(
    "data",
    { value: value ?? "", title: value?.toLocaleString("en", { maximumFractionDigits: 9 }) },
    quantityText(quantity, value),
  ),
  error !== undefined && h("small", null, ` ± ${magnitude(error, quantity.unit)}`),
];

/** @param {Amount} amount */
function statusWithCoverage({ status, coverage }) {
  if (status === "exact") return h("small", null, "exact");
  if (coverage === undefined) return statusTag(status);
  const share = coverage < 0.01 ? `${(100 * coverage).toPrecision(2)}%` : percent(Math.min(coverage, 0.999));
  return [statusTag(status), h("small", null, ` from ${share}`)];
}

/** After the `first` cards come only the overview's values. @param {Report} report @param {[Children, Children][]} first */
export function headlineCards({ definitions, readings }, first) {
  /** @param {Reading} reading */
  const place = ({ of }) => headlineNames.indexOf(definitions[of].name.toLowerCase()) + 1 || Infinity;
  /** @type {[Children, Children][]} */
  const cards = readings
    .filter(({ status, depth }) => (status === "exact" || status === "estimated") && !depth)
    .filter((reading) => first.length === 0 || place(reading) < Infinity)
    .sort((one, other) => place(one) - place(other) || 0)
    .map((reading) => {
      const definition = definitions[reading.of];
      const name = definition.isWhole ? definition.name : definition.name.replaceAll("_", " ");
      return [name, [amountWithError(definition, reading), statusTag(reading.status)]];
    });
  return terms([...first, ...cards].slice(0, mostCards), "cards");
}

/** Each reason once, with the names that it is for. @param {Report} report @param {Reading[]} readings */
function reasonsIn({ definitions, reasons }, readings) {
  /** @type {Map<string, string[]>} */
  const names = new Map();
  for (const { of, reason, status } of readings) {
    if (reason === undefined) continue;
    const { name } = definitions[of];
    const sentence = `${status.replace("-", " ")}: ${reasons[reason].replace(`${name} needs `, "it needs ")}`;
    names.set(sentence, [...(names.get(sentence) ?? []), name]);
  }
  return [...names].map(([sentence, those]) => `${firstFew(those)}: ${sentence.replace(/\.?$/, ".")}`);
}

/** @param {Report} report @param {Reading[]} rows @param {string} label */
function readingTable({ definitions, facts }, rows, label) {
  const hasRanges = rows.some((row) => row.range);
  const isTree = rows.some((row) => row.depth !== undefined);
  const isMean = hasRanges && facts.noun === "run";
  /** @param {number} number @param {Reading} row */
  const text = (number, row) => quantityText(definitions[row.of], number);
  /** @param {Reading} row */
  const name = ({ of, path }) => [
    h("span", { class: "name" }, definitions[of].name),
    path === "bottleneck" && tag("bottleneck", "bad"),
    h("small", { class: "description" }, definitions[of].description),
  ];
  /** @param {number} share @param {Reading} row */
  const bar = (share, { error, value, path }) =>
    shareBar(share, { error: error && value ? (share * error) / value : 0, look: path ? "costly" : "" });
  /** @param {Reading} row */
  const own = ({ of, own, status }) =>
    own && [own.status !== status && statusTag(own.status), amountWithError(definitions[of], own)];
  return table({
    label,
    rows,
    pageSize: 60,
    depthOf: isTree ? (row) => row.depth ?? 0 : undefined,
    startsOpen: (row) => row.path === "costly" || (row.depth === 0 && definitions[row.of].unit !== "%"),
    lookOf: (row) => (row.path ? "costly" : ""),
    columns: [
      wordColumn("Name", (row) => definitions[row.of].name, name),
      {
        title: isMean ? "Mean of runs" : "Value",
        key: (row) => row.value,
        cell: (row) => amountWithError(definitions[row.of], row),
      },
      wordColumn("Status", (row) => row.status, statusWithCoverage),
      rows.some((row) => row.own) && { title: "Exclusive", key: (row) => row.own?.value, cell: own },
      isTree && numberColumn("Share", (row) => row.share, bar),
      hasRanges && numberColumn(`Lowest ${facts.noun}`, (row) => row.range?.lowest, text),
      hasRanges && !isMean && !isTree && numberColumn("Mean", (row) => row.range?.mean, text),
      hasRanges && numberColumn(`Highest ${facts.noun}`, (row) => row.range?.highest, text),
      rows.some((row) => row.range?.outlierCount) &&
        wordColumn("Outliers", ({ range }) => (range ? firstFew(range.outliers, range.outlierCount) : "")),
    ],
  });
}

/** A long table folds its zeros, and what was not measured. @param {Report} report @param {Reading[]} all */
export function valuesBody(report, all, label = "Values") {
  const isLong = all.length > shortTable;
  const empty = all.filter((row) => isLong && !row.value && row.status !== "suspect");
  const rows = all.filter((row) => !empty.includes(row));
  const title = `Zero or not measured: ${firstFew(empty.map((row) => report.definitions[row.of].name))}`;
  return [
    rows.length > 0 && readingTable(report, rows, label),
    empty.length > 0 && h(Folded, { title, make: () => readingTable(report, empty, `${label} that are empty`) }),
    remarks(reasonsIn(report, all)),
  ];
}

/** Parts that were counted at different times need not add up. @param {Report} report @param {Reading[]} rows */
function excessRemarks({ definitions }, rows) {
  return rows.flatMap((whole, position) => {
    if (whole.depth !== 0 || !whole.share) return [];
    const end = rows.findIndex((row, later) => later > position && row.depth === 0);
    const parts = rows.slice(position, end < 0 ? undefined : end).filter((row) => row.depth === 1);
    const sum = parts.reduce((total, row) => total + (row.share ?? 0), 0) / whole.share;
    if (sum < 1.001 || parts.every((row) => row.status === "exact")) return [];
    const cause = "Each is an estimate from its own part of the run, so a difference of that size says nothing.";
    return [`The parts of ${definitions[whole.of].name} add up to ${percent(sum)} of it. ${cause}`];
  });
}

/** @param {Report} report @param {Reading[]} rows */
export function stackBody(report, rows) {
  const lacksBars = rows.some((row) => row.coverage !== undefined && row.error === undefined);
  const bars = lacksBars ? ["An estimate with no ± has no error bar, so its error is not known."] : [];
  const holdsAny = rows.map((row) => row.value !== 0 || row.depth === 0);
  for (let position = rows.length - 2, below = rows.length - 1; position >= 0; position--) {
    if (holdsAny[position + 1]) below = position + 1;
    holdsAny[position] ||= holdsAny[below] && (rows[below].depth ?? 0) > (rows[position].depth ?? 0);
  }
  const zeros = rows.filter((_, position) => !holdsAny[position]).map((row) => ({ ...row, depth: undefined }));
  return [
    readingTable(
      report,
      rows.filter((_, position) => holdsAny[position]),
      "Stack",
    ),
    zeros.length > 0 &&
      h(Folded, {
        title: `${counted(zeros.length, "part")} at 0`,
        make: () => readingTable(report, zeros, "Parts at 0"),
      }),
    remarks([...excessRemarks(report, rows), ...reasonsIn(report, rows), ...bars]),
  ];
}
