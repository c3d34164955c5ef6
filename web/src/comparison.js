// The page of a comparison: the real changes first, and the rest folded.
/** @import { Change, Comparison, Finding, Side } from "./data" */
import { breakdownsBody, centredBar, signed } from "./breakdown.js";
import { capitalised, counted, duration, magnitude, noValue } from "./format.js";
import { h } from "./libraries.js";
import { Folded, findingList, Layout, notice, remark, tag, terms } from "./parts.js";
import { numberColumn, table, wordColumn } from "./table.js";
import { link } from "./view.js";

/** @type {Record<string, string>} */
const verdictLooks = { better: "good", worse: "bad", noise: "plain", passed: "good", failed: "bad" };

/** @param {Change} change @param {number | null} amount */
const changeAmount = ({ unit, scale = 1 }, amount) =>
  magnitude(amount === null ? null : amount * scale, unit, !unit && Number.isInteger(amount));

/** @param {Change} change */
const verdictLook = ({ verdict }) => verdictLooks[verdict] ?? "warning";

/** @param {Change} change */
const verdictTag = (change) =>
  tag(change.verdict === "noise" ? "within noise" : change.verdict.replaceAll("-", " "), verdictLook(change));

/** Of a value that is next to nothing, the noise is no useful share. @param {Change} change */
const isTiny = ({ verdict, percent_error: error }) => verdict === "noise" && (error ?? 0) > 1000;

/** @param {Change} change */
const relativeText = ({ percent, percent_error: error }) =>
  percent !== null && [
    signed(percent, `${percent.toFixed(1)}%`),
    error !== null && h("small", null, ` ± ${error.toFixed(1)}%`),
  ];

/** @param {Change[]} rows @param {string} label */
function changeTable(rows, label) {
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.percent ?? 0) + (row.percent_error ?? 0)), 10);
  const reach = Math.min(10 * Math.ceil(largest / 10), 200);
  /** @param {Change} row */
  const name = (row) => [
    h("span", { class: "name" }, row.name),
    verdictTag(row),
    row.status === "estimated" && tag("estimated", "warning"),
    h("small", { class: "description" }, row.reason ?? row.note ?? row.description),
  ];
  /** What was 0 before has grown more than anything else. @param {Change} row */
  const relative = (row) => row.percent ?? (row.difference ? row.difference * Infinity : null);
  /** @param {"before" | "after"} side */
  const sideColumn = (side) => ({
    title: capitalised(side),
    key: (/** @type {Change} */ row) => row[side],
    cell: (/** @type {Change} */ row) => (row[side] === null ? noValue : changeAmount(row, row[side])),
  });
  return table({
    label,
    rows,
    pageSize: 10,
    columns: [
      wordColumn("Name", (row) => row.name, name),
      numberColumn("Change", relative, (_, row) => (isTiny(row) ? noValue : relativeText(row) || "from 0")),
      {
        title: `−${reach}% to +${reach}%`,
        cell: (row) => row.percent !== null && centredBar(row.percent, row.percent_error, reach, verdictLook(row)),
      },
      sideColumn("before"),
      sideColumn("after"),
      numberColumn(
        "Difference",
        (row) => row.difference,
        (difference, row) => [
          signed(difference, changeAmount(row, difference)),
          row.error !== null && h("small", { class: "description" }, `± ${changeAmount(row, row.error)}`),
        ],
      ),
    ],
  });
}

/** @param {Change} change */
const isRealChange = ({ verdict }) => ["better", "worse", "changed"].includes(verdict);

/** @param {Change} change */
const isTime = ({ scope, name, unit }) =>
  !/^(functions of|paths of|objects by) /.test(scope) && unit === "s" && /^(time|elapsed)/.test(name);

/** @param {Change[]} changes of one scope @param {string} title */
function scopeBody(changes, title) {
  const leads = (/** @type {Change} */ change) => isRealChange(change) || isTime(change);
  const zero = changes.filter((change) => !leads(change) && change.before === 0 && change.after === 0);
  const others = changes.filter((change) => !leads(change) && (change.before !== 0 || change.after !== 0));
  const leading = changes.filter(leads).sort((one, other) => Number(isTime(other)) - Number(isTime(one)));
  /** @param {Change[]} rows @param {string} what */
  const folded = (rows, what) =>
    rows.length > 0 &&
    h(Folded, {
      title: `${counted(rows.length, "value")} ${what}`,
      make: () => changeTable(rows, `${title}: ${what}`),
    });
  const undecided = others.filter((change) => change.verdict !== "noise");
  return [
    leading.length > 0 && changeTable(leading, title),
    folded(undecided, "that cannot be judged"),
    folded(
      others.filter((change) => change.verdict === "noise"),
      "within noise",
    ),
    folded(zero, "at 0 on both sides"),
  ];
}

/** @param {number[]} runs */
const runRange = (runs = []) =>
  runs.length > 1 &&
  h("small", { class: "description" }, `runs of ${duration(Math.min(...runs))} to ${duration(Math.max(...runs))}`);

/** @param {Side} side */
const sideText = ({ path, runs, ranks, subject }) => [
  h("b", null, path),
  `: ${counted(runs, "run")}${ranks > 1 ? ` in ${counted(ranks, "rank")}` : ""}`,
  subject && [" of ", h("code", null, subject)],
];

/** @param {{ comparison: Comparison }} props */
export function ComparisonPage({ comparison }) {
  const { before, after, warnings, findings, breakdowns, changes, fail_above: gate } = comparison;
  /** @type {Map<string, Change[]>} */
  const byScope = new Map();
  for (const change of changes) {
    const title = capitalised(change.scope || "whole run");
    if (!byScope.get(title)?.push(change)) byScope.set(title, [change]);
  }
  const scopes = [...byScope];
  /** @param {[string, Change[]]} scope */
  const standsOut = ([, some]) => some[0].scope === "" || some.some(isRealChange);
  const rest = scopes.filter((scope) => !standsOut(scope));
  const time = changes.find((change) => change.scope === "" && isTime(change));
  /** @param {Finding} finding */
  const evidenceFor = ({ code }) =>
    breakdowns.length && /^(time|cause)/.test(code)
      ? link({ at: "breakdowns" }, "See where the time changed", { class: "evidence" })
      : scopes.some(standsOut) && link({ at: "scope-0" }, "See the values", { class: "evidence" });
  const title = `What changed from ${before.path} to ${after.path}`;
  return h(Layout, {
    title,
    top: [
      h("h1", null, title),
      gate &&
        h(
          "p",
          { class: "outcome" },
          tag(`The gate of ${gate.percent}%: ${gate.outcome}`, verdictLooks[gate.outcome] ?? "warning"),
        ),
      terms(
        [
          ["Before", sideText(before)],
          ["After", sideText(after)],
        ],
        "facts",
      ),
      notice(before.whole && after.whole ? "" : "A side is not whole.", warnings),
      time &&
        terms(
          [
            ["Time before", [changeAmount(time, time.before), runRange(time.before_runs)]],
            ["Time after", [changeAmount(time, time.after), runRange(time.after_runs)]],
            ["Change", time.percent !== null && [relativeText(time), verdictTag(time)]],
          ],
          "cards",
        ),
    ],
    sections: [
      {
        id: "findings",
        title: "Findings",
        body: [
          // The seconds of a change are no cost: it may be a gain, or noise.
          findingList(
            findings.map((finding) => ({ ...finding, seconds: null })),
            evidenceFor,
          ),
          remark(
            "A change is real if its interval leaves out 0. All the intervals hold together at least 19 times in 20.",
          ),
        ],
      },
      breakdowns.length
        ? {
            id: "breakdowns",
            title: "Where the time changed",
            body: breakdownsBody(breakdowns, ["before", "after", "difference"]),
          }
        : null,
      ...scopes
        .filter(standsOut)
        .map(([title, some], position) => ({ id: `scope-${position}`, title, body: scopeBody(some, title) })),
      rest.length
        ? {
            id: "rest",
            title: "No real change",
            body: rest.map(([title, some]) => h(Folded, { title, make: () => changeTable(some, title) })),
          }
        : null,
    ],
  });
}
