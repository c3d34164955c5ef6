// Every chart is one tab stop. The arrow keys and the pointer move inside it, and a line below gives the value.
import { h, useLayoutEffect, useRef, useState } from "./libraries.js";

/** @param {string} name */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** A canvas must be drawn again whenever the result changes. @param {{ current: HTMLElement | null }} box */
export function useSurface(box) {
  const [width, setWidth] = useState(0);
  const [ink, setInk] = useState("");
  useLayoutEffect(() => {
    const update = () => {
      setWidth(box.current?.clientWidth ?? 0);
      setInk(colour("ink"));
    };
    const observer = new ResizeObserver(update);
    if (box.current) observer.observe(box.current);
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.addEventListener("change", update);
    update();
    return () => {
      observer.disconnect();
      scheme.removeEventListener("change", update);
    };
  }, []);
  return { width, ink };
}

/**
 * @param {object} chart
 * @param {string} chart.label
 * @param {string} chart.hint shown while nothing is pointed at
 * @param {string | null} chart.readout
 * @param {Record<string, () => void>} chart.keys
 * @param {object} chart.attributes of the element that takes the focus
 * @param {Children} [contents]
 */
export function chartFrame({ label, hint, readout, keys, attributes }, contents) {
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  };
  return h(
    "div",
    { class: "chart" },
    h("div", { role: "application", "aria-label": label, tabIndex: 0, onKeyDown, ...attributes }, contents),
    h("output", { class: readout ? "readout" : "readout hint" }, readout ?? hint),
  );
}

/**
 * @param {string} label
 * @param {(value: number) => string} text
 * @returns {import("uplot").Axis}
 */
export function axis(label, text, more = {}) {
  const lines = { stroke: colour("line"), width: 1 };
  return {
    label: label || undefined,
    stroke: colour("faint"),
    font: "12px system-ui, sans-serif",
    labelFont: "12px system-ui, sans-serif",
    grid: lines,
    ticks: { ...lines, size: 4 },
    // Round numbers need no zeros after the point.
    values: (_, ticks) =>
      ticks.map((tick) => (tick == null ? "" : text(tick).replace(/(\.\d*[1-9])0+\b|\.0+\b/, "$1"))),
    ...more,
  };
}

/**
 * @typedef {object} PlotProps
 * @property {string} label
 * @property {unknown} subject it is drawn again when this changes
 * @property {number} height
 * @property {{ x: number, y?: number | null }[]} stops the places that have a value, from left to right
 * @property {(position: number) => string} describe
 * @property {(plot: Plotted, left: number, top: number) => number} [stopAt] by default the nearest across
 * @property {() => Omit<PlotOptions, "width" | "height" | "data"> & { data: (number | null | undefined)[][] }} make
 */

/** @param {PlotProps} props */
export function Plot({ label, subject, height, stops, describe, stopAt, make }) {
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const plot = useRef(/** @type {Plotted | null} */ (null));
  const { width, ink } = useSurface(box);
  const [current, setCurrent] = useState(/** @type {number | null} */ (null));
  useLayoutEffect(() => {
    if (!box.current || width === 0) return;
    const { data, ...options } = make();
    const cursor = { y: stops[0]?.y !== undefined, points: { show: false }, drag: { x: false, y: false } };
    const columns = /** @type {import("uplot").AlignedData} */ (data);
    const drawn = new uPlot({ width, height, legend: { show: false }, cursor, ...options }, columns, box.current);
    plot.current = drawn;
    return () => drawn.destroy();
  }, [width, ink, subject]);

  /** @param {number} wanted */
  const moveTo = (wanted) => {
    const drawn = plot.current;
    if (!drawn || !stops.length) return;
    const position = Math.min(Math.max(wanted, 0), stops.length - 1);
    const { x, y } = stops[position];
    drawn.setCursor({ left: drawn.valToPos(x, "x"), top: y == null ? 0 : drawn.valToPos(y, "y") });
    setCurrent(position);
  };
  /** @param {MouseEvent} event */
  const onMouseMove = (event) => {
    const drawn = plot.current;
    if (!drawn || !stops.length) return;
    const area = drawn.over.getBoundingClientRect();
    const [left, top] = [event.clientX - area.left, event.clientY - area.top];
    const distances = stops.map(({ x, y }) =>
      Math.hypot(drawn.valToPos(x, "x") - left, y == null ? 0 : drawn.valToPos(y, "y") - top),
    );
    setCurrent(stopAt ? stopAt(drawn, left, top) : distances.indexOf(Math.min(...distances)));
  };
  const leave = () => {
    plot.current?.setCursor({ left: -10, top: -10 });
    setCurrent(null);
  };
  const at = current ?? 0;
  return chartFrame({
    label: `${label}. The arrow keys give its values.`,
    hint: "",
    readout: current === null || current >= stops.length ? null : describe(current),
    keys: {
      ArrowLeft: () => moveTo(at - 1),
      ArrowRight: () => moveTo(at + 1),
      PageUp: () => moveTo(at - 10),
      PageDown: () => moveTo(at + 10),
      Home: () => moveTo(0),
      End: () => moveTo(stops.length),
    },
    attributes: {
      ref: box,
      style: { height },
      onMouseMove,
      onMouseLeave: leave,
      onFocus: () => moveTo(at),
      onBlur: leave,
    },
  });
}
