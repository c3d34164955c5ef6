// The page of a comparison: the real changes first, and the rest folded.
/** @import { Change, Comparison, Side } from "./data" */
import { capitalised, counted, magnitude, noValue } from "./format.js";
import { h } from "./libraries.js";
import { Folded, Layout, notice, remark, remarks, spanning, tag, terms } from "./parts.js";
import { numberColumn, table, wordColumn } from "./table.js";

/** @type {Record<string, string>} */
const verdictLooks = { better: "good", worse: "bad", noise: "plain" };

/** @param {Change} change @param {number | null} amount */
const changeAmount = ({ unit, scale = 1 }, amount) =>
  magnitude(amount === null ? null : amount * scale, unit, !unit && Number.isInteger(amount));

/** @param {number} number @param {string} text */
const signed = (number, text) => (number > 0 ? `+${text}` : text);

/** The change as a bar from the middle, with its interval. @param {Change} change @param {number} reach in per cent */
function changeBar({ percent, percent_error: error, verdict }, reach) {
  if (percent === null) return null;
  /** @param {number} amount */
  const place = (amount) => 0.5 + amount / reach / 2;
  return h(
    "span",
    { class: "track centred" },
    h("i", {
      class: verdictLooks[verdict] ?? "warning",
      style: spanning(place(Math.min(percent, 0)), place(Math.max(percent, 0))),
    }),
    error !== null && h("i", { class: "interval", style: spanning(place(percent - error), place(percent + error)) }),
  );
}

/** @param {Change[]} rows @param {string} label */
function changeTable(rows, label) {
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.percent ?? 0) + (row.percent_error ?? 0)), 10);
  const reach = Math.min(10 * Math.ceil(largest / 10), 200);
  /** @param {Change} row */
  const name = (row) => [
    h("span", { class: "name" }, row.name),
    tag(
      row.verdict === "noise" ? "within noise" : row.verdict.replaceAll("-", " "),
      verdictLooks[row.verdict] ?? "warning",
    ),
    row.status === "estimated" && tag("estimated", "warning"),
    h("small", { class: "description" }, row.reason ?? row.description),
  ];
  /** What was 0 before has grown more than anything else. @param {Change} row */
  const relative = (row) => row.percent ?? (row.difference ? row.difference * Infinity : null);
  /** @param {number} percent @param {Change} row */
  const relativeText = (percent, row) =>
    Number.isFinite(percent)
      ? [
          signed(percent, `${percent.toFixed(1)}%`),
          row.percent_error !== null && h("small", null, ` ± ${row.percent_error.toFixed(1)}%`),
        ]
      : "from 0";
  /** @param {"before" | "after"} side */
  const sideColumn = (side) => ({
    title: capitalised(side),
    key: (/** @type {Change} */ row) => row[side],
    cell: (/** @type {Change} */ row) => (row[side] === null ? noValue : changeAmount(row, row[side])),
  });
  return table({
    label,
    rows,
    pageSize: 15,
    columns: [
      wordColumn("Name", (row) => row.name, name),
      numberColumn("Change", relative, relativeText),
      { title: `−${reach}% to +${reach}%`, cell: (row) => changeBar(row, reach) },
      sideColumn("before"),
      sideColumn("after"),
      numberColumn(
        "Difference",
        (row) => row.difference,
        (difference, row) => [
          signed(difference, changeAmount(row, difference)),
          row.error !== null && h("small", null, ` ± ${changeAmount(row, row.error)}`),
        ],
      ),
    ],
  });
}

/** @param {Change} change */
const isRealChange = ({ verdict }) => ["better", "worse", "changed"].includes(verdict);

/** @param {Change} change */
const isTime = ({ scope, name, unit }) =>
  !/^(functions|paths) of /.test(scope) && unit === "s" && /^(time|elapsed)/.test(name);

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

/** @param {Side} side */
const sideText = ({ path, runs, ranks, subject }) => [
  h("b", null, path),
  `: ${counted(runs, "run")}${ranks > 1 ? ` in ${counted(ranks, "rank")}` : ""}`,
  subject && [" of ", h("code", null, subject)],
];

/** @param {{ comparison: Comparison }} props */
export function ComparisonPage({ comparison }) {
  const { before, after, warnings, summary, changes } = comparison;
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
  const title = `What changed from ${before.path} to ${after.path}`;
  return h(Layout, {
    title,
    top: [
      h("h1", null, title),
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
            ["Time before", changeAmount(time, time.before)],
            ["Time after", changeAmount(time, time.after)],
            [
              "Change",
              time.percent !== null && [
                signed(time.percent, `${time.percent.toFixed(1)}%`),
                time.percent_error !== null && h("small", null, ` ± ${time.percent_error.toFixed(1)}%`),
                tag(
                  time.verdict === "noise" ? "within noise" : time.verdict.replaceAll("-", " "),
                  verdictLooks[time.verdict] ?? "warning",
                ),
              ],
            ],
          ],
          "cards",
        ),
    ],
    sections: [
      {
        id: "findings",
        title: "Findings",
        body: [
          remarks(summary, "findings"),
          remark(
            "A change is real if its interval leaves out 0. All the intervals hold together at least 19 times in 20.",
          ),
        ],
      },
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
