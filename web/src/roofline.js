/** @import { Roofline, RooflinePoint } from "./data" */
import { axis, colour, Plot } from "./chart.js";
import { counted, magnitude, percent, statusRemark, wholeText } from "./format.js";
import { h } from "./libraries.js";
import { remarks, shareBar, statusTag } from "./parts.js";
import { numberColumn, table, wordColumn } from "./table.js";
import { link } from "./view.js";

const mostPointLabels = 12;

/** The whole powers of ten around them. @param {number[]} amounts @returns {[number, number]} */
function decadesAround(amounts) {
  const powers = amounts.map((amount) => Math.min(Math.max(Math.log10(amount), -6), 12));
  return [10 ** Math.floor(Math.min(...powers)), 10 ** Math.ceil(Math.max(...powers))];
}

/** @param {Roofline} roofline @param {string} name */
const roofNamed = (roofline, name) => roofline.roofs.find((roof) => roof.name === name)?.rate ?? 1;

/** @param {Plotted} plot @param {Roofline} roofline @param {number[]} across @param {number} bottom */
function drawRoofs(plot, roofline, [left, right], bottom) {
  const { ctx } = plot;
  const peak = roofNamed(roofline, "flops_dp");
  for (const { name, unit, rate } of roofline.roofs) {
    const isSlope = unit === "GB/s";
    if (!isSlope && !name.startsWith("flops")) continue;
    const from = isSlope ? Math.max(left, bottom / rate) : peak / roofNamed(roofline, "memory");
    const [[x, y], [endX, endY]] = [from, isSlope ? peak / rate : right].map((intensity) => [
      plot.valToPos(intensity, "x", true),
      plot.valToPos(isSlope ? intensity * rate : rate, "y", true),
    ]);
    const isMain = name === "memory" || name === "flops_dp";
    const length = Math.hypot(endX - x, endY - y) / devicePixelRatio;
    ctx.save();
    ctx.translate(x, y);
    ctx.rotate(Math.atan2(endY - y, endX - x));
    ctx.scale(devicePixelRatio, devicePixelRatio);
    ctx.strokeStyle = colour("accent");
    ctx.lineWidth = isMain ? 2 : 1;
    ctx.setLineDash(isMain ? [] : [4, 3]);
    ctx.stroke(new Path2D(`M0 0H${length}`));
    ctx.fillStyle = colour("faint");
    ctx.textAlign = isSlope ? "left" : "right";
    ctx.fillText(`${name}: ${magnitude(rate, unit)}`, isSlope ? 14 : length - 4, -5);
    ctx.restore();
  }
}

/** @param {Plotted} plot @param {{ x: number, y: number, point: RooflinePoint }[]} places @param {string | null} region */
function drawPoints(plot, places, region) {
  const { ctx } = plot;
  /** @type {number[][]} */
  const labelled = [];
  ctx.save();
  ctx.scale(devicePixelRatio, devicePixelRatio);
  for (const place of places) {
    const x = plot.valToPos(place.x, "x", true) / devicePixelRatio;
    const y = plot.valToPos(place.y, "y", true) / devicePixelRatio;
    const isChosen = region !== null && place.point.region === region;
    ctx.fillStyle = colour(region === null || isChosen ? "bad" : "faint");
    ctx.beginPath();
    ctx.arc(x, y, isChosen ? 7 : 5, 0, 2 * Math.PI);
    ctx.fill();
    const isCrowded = labelled.some(([left, top]) => Math.abs(left - x) < 60 && Math.abs(top - y) < 13);
    if (!isChosen && (isCrowded || labelled.length >= mostPointLabels)) continue;
    labelled.push([x, y]);
    const isAtRight = x > 0.8 * plot.width;
    ctx.fillStyle = colour("ink");
    ctx.textAlign = isAtRight ? "right" : "left";
    ctx.fillText(place.point.name, isAtRight ? x - 10 : x + 10, y + 12);
  }
  ctx.restore();
}

/** @param {RooflinePoint} point */
const intensityText = ({ intensity }) => (intensity === null ? "no traffic" : magnitude(intensity, "FLOP/B"));

/** @param {Roofline} roofline @param {string | null} region */
function rooflineChart(roofline, region) {
  const peak = roofNamed(roofline, "flops_dp");
  const intensities = roofline.points.flatMap(({ intensity }) => (intensity ? [intensity] : []));
  const across = decadesAround([0.01, 100, (2 * peak) / roofNamed(roofline, "memory"), ...intensities]);
  const up = decadesAround([peak / 10, 2.5 * peak, ...roofline.points.map((point) => point.gflops)]);
  const places = roofline.points.map((point) => ({
    point,
    x: Math.min(Math.max(point.intensity ?? Infinity, across[0]), across[1]),
    y: Math.max(point.gflops, up[0]),
  }));
  const stops = places.toSorted((one, other) => one.x - other.x);
  /** @type {import("uplot").Axis.Splits} */
  const splits = (_, __, least, most) =>
    Array.from({ length: Math.round(Math.log10(most / least)) + 1 }, (_, power) => least * 10 ** power);
  const decades = { splits, filter: (/** @type {Plotted} */ _, /** @type {number[]} */ ticks) => ticks };
  /** @param {Plotted} plot */
  const draw = (plot) => {
    plot.ctx.font = "12px system-ui, sans-serif";
    plot.ctx.textBaseline = "alphabetic";
    drawRoofs(plot, roofline, across, up[0]);
    drawPoints(plot, places, region);
  };
  return h(Plot, {
    label: "Roofline",
    subject: region,
    height: 380,
    stops,
    describe: (position) => {
      const { point } = stops[position];
      const reach = `${percent(point.share)} of the ${point.roof} roof${statusRemark(point.status)}`;
      return `${point.name}: ${magnitude(point.gflops, "GFLOP/s")} at ${intensityText(point)}, ${reach}`;
    },
    make: () => ({
      data: [across, up],
      scales: { x: { time: false, distr: 3, range: across }, y: { distr: 3, range: up } },
      axes: [
        axis("Operations for each byte of traffic (FLOP/B)", magnitude, { size: 28, ...decades }),
        axis("GFLOP/s", magnitude, decades),
      ],
      series: [{}, { width: 0, points: { show: false } }],
      hooks: { draw: [draw] },
    }),
  });
}

/** @param {Roofline} roofline @param {string | null} region */
export const rooflineBody = (roofline, region) => [
  h("div", { class: "narrowed" }, rooflineChart(roofline, region)),
  table({
    label: "Points of the roofline",
    rows: roofline.points,
    pageSize: 10,
    lookOf: (point) => (region !== null && point.region === region ? "chosen" : ""),
    columns: [
      wordColumn(
        "Region",
        (point) => point.name,
        (point) => [
          point.region ? link({ region: point.region }, point.name) : h("span", { class: "name" }, point.name),
          statusTag(point.status),
        ],
      ),
      numberColumn(
        "Rate",
        (point) => point.gflops,
        (rate) => magnitude(rate, "GFLOP/s"),
      ),
      numberColumn(
        "Intensity",
        (point) => point.intensity ?? Infinity,
        (_, point) => intensityText(point),
      ),
      numberColumn("Cores", (point) => point.cores, wholeText),
      numberColumn(
        "Attainable",
        (point) => point.attainable,
        (rate) => magnitude(rate, "GFLOP/s"),
      ),
      numberColumn(
        "Reached",
        (point) => point.share,
        (share) => shareBar(share),
      ),
      wordColumn("Roof", (point) => point.roof),
    ],
  }),
  remarks([`The roofs are those of ${counted(roofline.cores, "core")}.`, ...roofline.notes]),
];
