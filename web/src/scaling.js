// The page of a study of scaling.
/** @import { Scaling, ScalingReading, ScalingSize } from "./data" */
import { breakdownsBody } from "./breakdown.js";
import { axis, colour, Plot } from "./chart.js";
import { duration, magnitude, noValue, percent, wholeText } from "./format.js";
import { h } from "./libraries.js";
import { findingList, Layout, notice, remark, remarks, shareBar, statusTag, terms } from "./parts.js";
import { numberColumn, table } from "./table.js";
import { link } from "./view.js";

/** @param {ScalingSize} size */
const workersOf = ({ ranks, threads }) => ranks * threads;

/** @param {ScalingSize} size */
const speedupText = ({ speedup, speedup_error: error }) => [
  speedup.toFixed(2),
  error !== null && h("small", null, ` ± ${error.toFixed(2)}`),
];

/** @param {ScalingSize[]} sizes */
function speedupChart(sizes) {
  /** @param {Plotted} plot */
  const drawErrors = (plot) => {
    plot.ctx.strokeStyle = colour("accent");
    plot.ctx.lineWidth = 1.5 * devicePixelRatio;
    plot.ctx.setLineDash([]);
    for (const size of sizes) {
      const [low, high] = [-1, 1].map((sign) =>
        plot.valToPos(Math.max(size.speedup + sign * (size.speedup_error ?? 0), 0), "y", true),
      );
      plot.ctx.stroke(
        new Path2D(`M${plot.valToPos(workersOf(size), "x", true)} ${low}V${Math.max(high, plot.bbox.top)}`),
      );
    }
  };
  /** @param {number} most @returns {[number, number]} */
  const fromZeroTo = (most) => [0, most];
  const workers = sizes.map(workersOf);
  const chart = h(Plot, {
    label: "Speed-up",
    subject: sizes,
    height: 300,
    stops: sizes.map((size) => ({ x: workersOf(size), y: size.speedup })),
    describe: (position) => {
      const { label, speedup, ideal_speedup: ideal, seconds } = sizes[position];
      return `${label}: a speed-up of ${speedup.toFixed(2)} where ${ideal.toFixed(2)} is ideal, in ${duration(seconds)}`;
    },
    make: () => ({
      data: [workers, sizes.map((size) => size.ideal_speedup), sizes.map((size) => size.speedup)],
      scales: {
        x: { time: false, range: fromZeroTo(1.05 * Math.max(...workers)) },
        y: { range: fromZeroTo(1.1 * Math.max(...sizes.flatMap((size) => [size.speedup, size.ideal_speedup]))) },
      },
      axes: [
        axis("Ranks × threads", wholeText, { size: 28, incrs: Array.from({ length: 25 }, (_, power) => 2 ** power) }),
        axis("Speed-up", magnitude),
      ],
      series: [
        {},
        { stroke: colour("faint"), dash: [5, 4], points: { show: false } },
        { stroke: colour("accent"), width: 2, points: { show: true, size: 8, fill: colour("accent") } },
      ],
      hooks: { draw: [drawErrors] },
    }),
  });
  return h(
    "figure",
    { class: "narrowed" },
    h("figcaption", { class: "remark" }, "The dashed line is the ideal."),
    chart,
  );
}

/** @param {ScalingSize[]} rows */
const sizeTable = (rows) =>
  table({
    label: "Sizes",
    rows,
    columns: [
      { title: "Size", key: workersOf, cell: (size) => size.label, look: "words" },
      numberColumn(
        "Time",
        (size) => size.seconds,
        (seconds, size) => [
          duration(seconds),
          size.seconds_error !== null && h("small", null, ` ± ${duration(size.seconds_error)}`),
        ],
      ),
      numberColumn(
        "Speed-up",
        (size) => size.speedup,
        (_, size) => speedupText(size),
      ),
      numberColumn(
        "Efficiency",
        (size) => size.efficiency,
        (share) => shareBar(share),
      ),
      numberColumn("Runs", (size) => size.runs, wholeText),
    ],
  });

/** A row for each reading that any size has, and a column for each size. @param {ScalingSize[]} sizes */
function readingsBySize(sizes) {
  const all = sizes.toReversed().flatMap((size) => size.readings);
  /** @type {(ScalingReading & { depth: number })[]} */
  const rows = [];
  /** @param {ScalingReading} reading @param {number} depth */
  const add = (reading, depth) => {
    if (!reading.value || rows.some((row) => row.name === reading.name)) return;
    rows.push({ ...reading, depth });
    for (const child of all) if (child.parent === reading.name) add(child, depth + 1);
  };
  for (const reading of all) add(reading, 0);
  /** @param {ScalingSize} size @param {ScalingReading} row */
  const cell = ({ readings }, { name, unit }) => {
    const reading = readings.find((each) => each.name === name);
    if (reading?.value == null) return noValue;
    return [
      reading.status !== "exact" && statusTag(reading.status),
      unit ? magnitude(reading.value, unit) : percent(reading.value),
    ];
  };
  const isExplained = (/** @type {ScalingReading} */ { value, name }) =>
    value !== null || name === "parallel_efficiency" || name === "ipc";
  const reasons = all
    .filter((each) => each.reason && isExplained(each))
    .map((each) => `${each.title}: ${each.status.replace("-", " ")}: ${each.reason}.`);
  return [
    rows.length > 0 &&
      table({
        label: "Readings",
        rows,
        pageSize: 60,
        depthOf: (row) => row.depth,
        startsOpen: () => true,
        columns: [
          { title: "Name", cell: (row) => row.title, look: "words" },
          ...sizes.map((size) => ({ title: size.label, cell: (/** @type {ScalingReading} */ row) => cell(size, row) })),
        ],
      }),
    remarks([...new Set(reasons)]),
  ];
}

/** @param {{ scaling: Scaling }} props */
export function ScalingPage({ scaling }) {
  const { sizes, findings, losses, extrapolation_text: extrapolation } = scaling;
  const largest = sizes[sizes.length - 1];
  const title = `Scaling from ${sizes[0].label} to ${largest.label}`;
  const evidence = losses.length
    ? link({ at: "losses" }, "See what does not scale", { class: "evidence" })
    : link({ at: "sizes" }, "See the speed-up", { class: "evidence" });
  return h(Layout, {
    title,
    top: [
      h("h1", null, title),
      h("p", null, h("code", null, largest.subject)),
      remark(`This is taken for ${scaling.scaling} scaling, since ${scaling.scaling_reason}.`),
      notice("", scaling.warnings),
      terms(
        [
          [`Time of ${largest.label}`, duration(largest.seconds)],
          ["Speed-up", speedupText(largest)],
          ["Efficiency", percent(largest.efficiency)],
        ],
        "cards",
      ),
    ],
    sections: [
      findings.length ? { id: "findings", title: "Findings", body: findingList(findings, () => evidence) } : null,
      { id: "sizes", title: "Speed-up", body: [speedupChart(sizes), sizeTable(sizes)] },
      losses.length
        ? {
            id: "losses",
            title: "What does not scale",
            scope: `at ${largest.label}`,
            body: breakdownsBody(losses, ["ideal", "measured", "cost"]),
          }
        : null,
      { id: "readings", title: "Each size", body: readingsBySize(sizes) },
      extrapolation.length
        ? { id: "extrapolation", title: "Extrapolation", body: extrapolation.map((line) => h("p", null, line)) }
        : null,
    ],
  });
}
