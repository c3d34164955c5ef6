/** @import { Timeline } from "./data" */
import { axis, colour, Plot } from "./chart.js";
import { duration, magnitude, statusAt, statusRemark } from "./format.js";
import { h } from "./libraries.js";
import { tag } from "./parts.js";

/**
 * Values that each hold from the end of one step to the end of the next.
 * @param {object} chart
 * @param {string} chart.label
 * @param {number} chart.height
 * @param {number[]} chart.ends
 * @param {{ values: (number | null)[], stroke: string, fill: string }[]} chart.layers with the names of colours
 * @param {(value: number) => string} chart.text for the axis
 * @param {number} [chart.top]
 * @param {(step: number) => string} chart.describe
 */
export function stepChart({ label, height, ends, layers, text, top, describe }) {
  const begins = [0, ...ends];
  /** @type {import("uplot").Range.Function} */
  const range = (_, least, most) => [Math.min(least ?? 0, 0), top ?? (most > 0 ? 1.1 * most : 1)];
  return h(Plot, {
    label,
    height,
    subject: label,
    stops: ends.map((end, step) => ({ x: (begins[step] + end) / 2 })),
    stopAt: (plot, left) => {
      const time = plot.posToVal(left, "x");
      return ends.slice(0, -1).filter((end) => end < time).length;
    },
    describe: (step) => `${duration(begins[step])} to ${duration(ends[step])}: ${describe(step)}`,
    make: () => ({
      data: [begins, ...layers.map(({ values }) => [...values, values.at(-1)])],
      scales: { x: { time: false }, y: { range } },
      axes: [axis("", duration, { size: 28, space: 70 }), axis("", text, { size: 84 })],
      series: [
        {},
        ...layers.map(({ stroke, fill }) => ({
          stroke: colour(stroke),
          fill: colour(fill),
          width: stroke === fill ? 0 : 1.5,
          points: { show: false },
          paths: uPlot.paths.stepped?.({ align: 1 }),
        })),
      ],
    }),
  });
}

/** @param {Timeline} timeline */
function valueOverTime({ name, unit, isRate, ends, means, statuses }) {
  const title = isRate ? `${name} in a second` : name;
  const isMeasured = means.some((mean) => mean !== null);
  const caveat = /[^0]/.test(statuses) && tag(isMeasured ? "not exact throughout" : "not measured", "warning");
  const chart =
    isMeasured &&
    stepChart({
      label: `${title}, over time`,
      height: 150,
      ends,
      layers: [{ values: means, stroke: "accent", fill: "wash" }],
      text: (value) => (value === 0 ? "0" : magnitude(value, unit)),
      describe: (step) => magnitude(means[step], unit) + statusRemark(statusAt(statuses, step)),
    });
  return h("figure", null, h("figcaption", null, title, " ", caveat), chart);
}

/** @param {Timeline[]} timelines */
export const timelineCharts = (timelines) => h("div", { class: "charts" }, timelines.map(valueOverTime));
