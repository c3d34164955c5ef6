// A tile for each rank, in a block for each host, at whatever size fits one screen.
/** @import { Series } from "./data" */
/** @import { Members } from "./members.js" */
import { chartFrame, colour, useSurface } from "./chart.js";
import { h, useLayoutEffect, useMemo, useRef, useState } from "./libraries.js";
import { seriesTitle } from "./members.js";
import { quantityText } from "./readings.js";
import { choose } from "./view.js";

const mapHeight = 400;
const largestTile = 44;
const smallestNamedTile = 12;
const hostLabelHeight = 17;
const zoomFactor = 6;
// From light to dark, in even steps of lightness.
const scaleStops = [
  [253, 237, 176],
  [247, 171, 96],
  [221, 96, 82],
  [151, 45, 108],
  [66, 27, 92],
];

/** @param {number} share */
function scaleColour(share) {
  const place = Math.min(Math.max(share, 0), 1) * (scaleStops.length - 1);
  const [from, to] = [scaleStops[Math.floor(place)], scaleStops[Math.ceil(place)]];
  return `rgb(${from.map((part, index) => Math.round(part + (to[index] - part) * (place % 1))).join()})`;
}

/** Among many, a few extremes must not make all the others look alike. @param {Float32Array} numbers @param {number[]} tiles */
function scaleOf(numbers, tiles) {
  const sorted = Float32Array.from(tiles, (member) => numbers[member])
    .filter((number) => !Number.isNaN(number))
    .sort();
  let trimmed = Math.floor(sorted.length / 200);
  if (sorted[trimmed] === sorted[sorted.length - 1 - trimmed]) trimmed = 0;
  return { low: sorted[trimmed], high: sorted[sorted.length - 1 - trimmed], isTrimmed: trimmed > 0 };
}

/** @typedef {{ name: string, first: number, count: number }} HostRun */

/** The hosts' blocks flow like words. @param {HostRun[]} runs @param {number} width @param {number} size of a tile */
function flowBlocks(runs, width, size) {
  const counts = runs.map((run) => run.count).sort((one, other) => one - other);
  const usual = counts[counts.length >> 1];
  const mostColumns = Math.max(Math.floor(width / size), 1);
  const usualRows = runs.length === 1 || usual <= 8 ? 1 : 2 ** Math.floor(Math.log2(usual / 2) / 2);
  const label = size >= smallestNamedTile ? hostLabelHeight : 0;
  const gap = label ? 12 : Math.min(size, 4);
  let [x, y, height] = [0, 0, 0];
  const blocks = runs.map((run) => {
    const columns = Math.min(Math.ceil(run.count / usualRows), mostColumns);
    const room = Math.max(columns * size, label ? Math.min(7 * run.name.length, 140) : 0);
    if (x > 0 && x + room > width) [x, y] = [0, height + (label ? 6 : gap)];
    const block = { run, x, y: y + label, columns, room };
    height = Math.max(height, block.y + size * Math.ceil(run.count / columns));
    x += room + gap;
    return block;
  });
  return { blocks, size, height, hasLabels: label > 0 };
}

/** @param {Members} members @param {number[]} tiles @param {number} width */
function layOutMap(members, tiles, width) {
  /** @type {HostRun[]} */
  const runs = [];
  tiles.forEach((member, first) => {
    const name = members.hostOf(member);
    if (runs.at(-1)?.name !== name) runs.push({ name, first, count: 0 });
    runs[runs.length - 1].count++;
  });
  const most = Math.max(Math.min(largestTile, Math.floor(Math.sqrt((width * mapHeight) / tiles.length))), 1);
  let layout = flowBlocks(runs, width, most);
  while (layout.height > mapHeight && layout.size > 1) layout = flowBlocks(runs, width, layout.size - 1);
  const [xs, ys] = [new Int32Array(tiles.length), new Int32Array(tiles.length)];
  for (const { run, x, y, columns } of layout.blocks) {
    for (let index = 0; index < run.count; index++) {
      xs[run.first + index] = x + layout.size * (index % columns);
      ys[run.first + index] = y + layout.size * Math.floor(index / columns);
    }
  }
  return { ...layout, xs, ys };
}

/** @typedef {ReturnType<typeof layOutMap>} MapLayout */

/** The tile nearest to a point, among those that `counts`. @param {MapLayout} layout @param {number} x @param {number} y */
function nearestTile({ xs, ys, size }, x, y, counts = (/** @type {number} */ _top) => true) {
  let [nearest, least] = [-1, Infinity];
  for (let tile = 0; tile < xs.length; tile++) {
    const distance = (xs[tile] + size / 2 - x) ** 2 + (ys[tile] + size / 2 - y) ** 2;
    if (distance < least && counts(ys[tile])) [nearest, least] = [tile, distance];
  }
  return nearest;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {MapLayout} layout
 * @param {MapProps} props
 * @param {{ low: number, high: number }} scale
 */
function drawMap(pen, { blocks, size, xs, ys, hasLabels }, { members, tiles, series }, { low, high }) {
  const numbers = members.numbersOf(series);
  const side = size > 3 ? size - (size > 16 ? 2 : 1) : size;
  const shades = Array.from({ length: 65 }, (_, step) => scaleColour(step / 64));
  const [ink, paper, blank, bad] = ["ink", "paper", "line", "bad"].map(colour);
  const outliers = new Set(series.outliers);
  pen.font = "12px system-ui, sans-serif";
  pen.fillStyle = colour("faint");
  for (const { run, x, y, room } of hasLabels ? blocks : []) pen.fillText(run.name, x, y - 5, room);
  pen.font = `${size > 30 ? 12 : 10}px system-ui, sans-serif`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  tiles.forEach((member, tile) => {
    const share = high > low ? Math.min(Math.max((numbers[member] - low) / (high - low), 0), 1) : 0.25;
    const isBlank = Number.isNaN(numbers[member]);
    pen.fillStyle = isBlank ? blank : shades[Math.round(64 * share)];
    pen.fillRect(xs[tile], ys[tile], side, side);
    if (size < 18) return;
    const label = members.nameOf(member).split(" ").at(-1) ?? "";
    pen.fillStyle = isBlank ? ink : share > 0.58 ? "#fff" : "#000";
    if (6 * label.length < size) pen.fillText(label, xs[tile] + side / 2, ys[tile] + side / 2 + 1);
  });
  tiles.forEach((member, tile) => {
    const isFaulty = members.faults.has(member);
    if (!isFaulty && !outliers.has(members.ranks.numbers[member])) return;
    const [x, y] = [xs[tile] + side / 2, ys[tile] + side / 2];
    const reach = isFaulty ? Math.max(side / 2 - 1, 1) : Math.max(side / 2 - 1, 4);
    const mark = new Path2D(`M${x - reach} ${y - reach}h${2 * reach}v${2 * reach}h${-2 * reach}z`);
    if (isFaulty) mark.addPath(new Path2D(`M${x - reach} ${y + reach}l${2 * reach} ${-2 * reach}`));
    for (const [style, width] of /** @type {const} */ ([
      [paper, 4],
      [isFaulty ? bad : ink, 2],
    ])) {
      pen.strokeStyle = style;
      pen.lineWidth = size < smallestNamedTile ? width / 2 + 0.5 : width;
      pen.stroke(mark);
    }
  });
}

/**
 * @typedef {object} MapProps
 * @property {Members} members
 * @property {number[]} tiles the members that are in view
 * @property {Series} series
 * @property {number | null} chosenMember
 * @property {(middle: number, factor: number) => void} zoom
 */

/** @param {MapProps} props */
export function RankMap(props) {
  const { members, tiles, series, chosenMember, zoom } = props;
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const { width, ink } = useSurface(box);
  const [pointed, setPointed] = useState(/** @type {number | null} */ (null));
  const layout = useMemo(() => (width ? layOutMap(members, tiles, width) : null), [tiles, width]);
  const scale = useMemo(() => scaleOf(members.numbersOf(series), tiles), [tiles, series]);
  useLayoutEffect(() => {
    const pen = canvas.current?.getContext("2d");
    if (!pen || !layout) return;
    pen.canvas.width = width * devicePixelRatio;
    pen.canvas.height = layout.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    drawMap(pen, layout, props, scale);
  }, [layout, series, ink]);

  const chosenTile = chosenMember === null ? -1 : tiles.indexOf(chosenMember);
  const pointedTile = pointed === null ? -1 : tiles.indexOf(pointed);
  const at = pointedTile >= 0 ? pointedTile : Math.max(chosenTile, 0);
  /** @param {number} tile */
  const point = (tile) => tile in tiles && setPointed(tiles[tile]);
  /** @param {number} tile */
  const pick = (tile) => choose({ rank: tile === chosenTile ? null : members.ranks.numbers[tiles[tile]] });
  /** @param {number} sign */
  const moveDown = (sign) => {
    if (!layout) return;
    const [x, y] = [layout.xs[at], layout.ys[at]];
    point(nearestTile(layout, x + layout.size / 2, y + layout.size / 2, (top) => sign * (top - y) > 0));
  };
  /** @param {MouseEvent} event */
  const tileUnder = (event) => {
    const area = box.current?.getBoundingClientRect();
    if (!layout || !area) return -1;
    const [x, y] = [event.clientX - area.left, event.clientY - area.top];
    const tile = nearestTile(layout, x, y);
    const distance = Math.hypot(layout.xs[tile] + layout.size / 2 - x, layout.ys[tile] + layout.size / 2 - y);
    return distance < layout.size + 4 ? tile : -1;
  };
  /** @param {MouseEvent} event */
  const onClick = (event) => {
    const tile = tileUnder(event);
    if (tile < 0 || !layout) return;
    if (layout.hasLabels) pick(tile);
    else zoom(tile, zoomFactor);
  };
  /** @param {number} tile @param {string} look */
  const marker = (tile, look) =>
    layout &&
    tile >= 0 &&
    h("i", {
      class: look,
      style: { left: layout.xs[tile], top: layout.ys[tile], width: layout.size, height: layout.size },
    });
  /** @param {number} member */
  const describe = (member) => {
    const place = members.ranks.noun !== "part" && members.placeOf(member);
    const where = [`${members.nameOf(member)} on ${members.hostOf(member)}`, place, members.faults.get(member)];
    return `${where.filter(Boolean).join(", ")}: ${seriesTitle(series)} ${members.valueText(series, member)}`;
  };

  const ramp = { background: `linear-gradient(90deg, ${scaleStops.map((stop) => `rgb(${stop.join()})`).join()})` };
  const legend = h(
    "p",
    { class: "legend" },
    h("span", { class: "low" }, scale.isTrimmed && "≤ ", quantityText(series, scale.low)),
    h("i", { class: "ramp", style: ramp }),
    h("span", { class: "high" }, scale.isTrimmed && "≥ ", quantityText(series, scale.high)),
    h("small", null, "Framed: an outlier. Struck through: failed, cut off or missing. Grey: not measured."),
  );
  const chart = chartFrame(
    {
      label: `Map of ${seriesTitle(series)}`,
      hint: `Click to ${layout?.hasLabels ? "choose" : "zoom in"}. With the keyboard, arrows move, Enter chooses, and + and - zoom.`,
      readout: pointedTile < 0 ? null : describe(tiles[pointedTile]),
      keys: {
        ArrowLeft: () => point(at - 1),
        ArrowRight: () => point(at + 1),
        ArrowUp: () => moveDown(-1),
        ArrowDown: () => moveDown(1),
        Home: () => point(0),
        End: () => point(tiles.length - 1),
        Enter: () => pick(at),
        "+": () => zoom(at, zoomFactor),
        "-": () => zoom(at, 1 / zoomFactor),
      },
      attributes: {
        ref: box,
        class: "map",
        onClick,
        onMouseMove: (/** @type {MouseEvent} */ event) => setPointed(tiles[tileUnder(event)] ?? null),
        onMouseLeave: () => setPointed(null),
        onFocus: () => point(at),
        onBlur: () => setPointed(null),
      },
    },
    [h("canvas", { ref: canvas }), marker(chosenTile, "chosen"), marker(pointedTile, "pointed")],
  );
  return [legend, chart];
}
