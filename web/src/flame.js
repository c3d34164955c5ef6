/** @import { Frames, SampledEvent } from "./data" */
import { chartFrame } from "./chart.js";
import { counted, percent } from "./format.js";
import { h, useLayoutEffect, useMemo, useRef, useState } from "./libraries.js";
import { spanning } from "./parts.js";
import { choose, chosen, chosenPosition, link } from "./view.js";

const frameHeight = 21;
const narrowestFrame = 0.002;

/** Where each frame starts, as a share of all samples, and its parent. @param {Frames} frames */
function placeFrames({ depths, shares }) {
  const next = [0];
  /** @type {number[]} */
  const path = [];
  return depths.map((depth, frame) => {
    const left = next[depth];
    next[depth] += shares[frame];
    next[depth + 1] = left;
    path[depth] = frame;
    return { left, parent: depth ? path[depth - 1] : null };
  });
}

/** The samples with a matching function anywhere on their stack, each once. @param {SampledEvent} event @param {Set<number>} matching */
function foundText({ frames, functions }, matching) {
  if (matching.size === 0) return "No function in the graph has that in its name.";
  const totals = [...matching].map((position) => functions[position].inclusive);
  if (matching.size === 1 && totals[0] !== undefined) return `1 function: ${percent(totals[0])} of the samples`;
  let [sum, insideDepth] = [0, Infinity];
  frames.depths.forEach((depth, frame) => {
    if (depth > insideDepth) return;
    const matches = matching.has(frames.functions[frame]);
    insideDepth = matches ? depth : Infinity;
    if (matches) sum += frames.shares[frame];
  });
  const share = totals.reduce((/** @type {number} */ most, total) => Math.max(most, total ?? 0), sum);
  return `${counted(matching.size, "function")}: ${frames.isWhole ? "" : "at least "}${percent(share)} of the samples`;
}

/** The same for all of one module's functions. @param {string} module */
const hueOf = (module) => [...module].reduce((hash, letter) => (31 * hash + letter.charCodeAt(0)) % 9973, 7) % 56;

/** @param {{ event: SampledEvent, leastShare: number }} props */
export function FlameGraph({ event, leastShare }) {
  const { frames, functions } = event;
  const { depths, shares } = frames;
  const places = useMemo(() => placeFrames(frames), [frames]);
  const [pointed, setPointed] = useState(/** @type {number | null} */ (null));
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const zoomed = chosenPosition("frame", depths.length);
  const search = chosen("find") ?? "";
  const matching = useMemo(() => {
    const text = search.toLowerCase();
    return new Set(
      functions.flatMap(({ name }, position) => (text && name.toLowerCase().includes(text) ? [position] : [])),
    );
  }, [functions, search]);

  const origin = zoomed === null ? 0 : places[zoomed].left;
  const width = zoomed === null ? 1 : shares[zoomed];
  const shown = useMemo(() => {
    const list = [];
    for (let frame = zoomed; frame !== null; frame = places[frame].parent) list.unshift(frame);
    const topDepth = zoomed === null ? -1 : depths[zoomed];
    for (let frame = (zoomed ?? -1) + 1; depths[frame] > topDepth; frame++) {
      if (shares[frame] >= Math.max(leastShare, narrowestFrame * width)) list.push(frame);
    }
    return list;
  }, [frames, zoomed]);
  const boxes = useMemo(
    () =>
      shown.map((frame) => {
        const { name, module } = functions[frames.functions[frame]];
        const left = (places[frame].left - origin) / width;
        const style = {
          ...spanning(left, left + shares[frame] / width),
          top: frameHeight * depths[frame],
          "--hue": hueOf(module),
        };
        const look = matching.has(frames.functions[frame]) ? "frame found" : "frame";
        return h("div", { key: frame, class: look, style, "data-frame": frame }, shares[frame] > 0.015 * width && name);
      }),
    [shown, matching],
  );

  const current = pointed !== null && shown.includes(pointed) ? pointed : null;
  const at = current ?? zoomed ?? shown[0];
  const isByKey = useRef(false);
  useLayoutEffect(() => {
    const element = box.current?.querySelector(`[data-frame="${current}"]`);
    element?.classList.add("pointed");
    if (isByKey.current) element?.scrollIntoView({ block: "nearest" });
    isByKey.current = false;
    return () => element?.classList.remove("pointed");
  }, [current, boxes]);
  /** @param {number | null | undefined} frame */
  const moveTo = (frame) => {
    isByKey.current = true;
    setPointed(frame ?? at);
  };
  /** @param {number} step */
  const moveAcross = (step) => {
    const row = shown.filter((frame) => depths[frame] === depths[at]);
    moveTo(row[row.indexOf(at) + step]);
  };
  /** @param {number | null} frame */
  const zoomTo = (frame) => frame !== null && choose({ frame, function: frames.functions[frame] });
  /** @param {MouseEvent} mouse */
  const frameUnder = (mouse) => {
    const frame = /** @type {HTMLElement} */ (mouse.target).dataset.frame;
    return frame === undefined ? null : Number(frame);
  };
  /** @param {number} frame */
  const describe = (frame) => {
    const { name, module, inclusive } = functions[frames.functions[frame]];
    const elsewhere =
      inclusive && percent(inclusive) !== percent(shares[frame]) ? `, and ${percent(inclusive)} on all paths` : "";
    return `${name} in ${module}: ${percent(shares[frame])} of the samples${elsewhere}`;
  };
  /** @param {Event} typed */
  const onInput = (typed) => choose({ find: /** @type {HTMLInputElement} */ (typed.currentTarget).value }, true);

  const rows = shown.reduce((most, frame) => Math.max(most, depths[frame] + 1), 0);
  const controls = h(
    "div",
    { class: "controls" },
    h("label", null, "Find a function ", h("input", { type: "search", value: search, onInput })),
    h("span", { role: "status" }, search && foundText(event, matching)),
    zoomed !== null && link({ frame: null }, "Zoom out"),
  );
  const chart = chartFrame(
    {
      label: "Flame graph",
      hint: "Callers are above what they call. Click to zoom in. With the keyboard, arrows move, Enter zooms in and Escape out.",
      readout: current === null ? null : describe(current),
      keys: {
        ArrowLeft: () => moveAcross(-1),
        ArrowRight: () => moveAcross(1),
        ArrowUp: () => moveTo(places[at].parent),
        ArrowDown: () => moveTo(shown.find((frame) => places[frame].parent === at)),
        Enter: () => zoomTo(at),
        Escape: () => choose({ frame: null }),
      },
      attributes: {
        ref: box,
        class: "flame",
        style: { height: frameHeight * rows },
        onClick: (/** @type {MouseEvent} */ mouse) => zoomTo(frameUnder(mouse)),
        onMouseMove: (/** @type {MouseEvent} */ mouse) => setPointed(frameUnder(mouse)),
        onMouseLeave: () => setPointed(null),
        onFocus: () => setPointed(at),
        onBlur: () => setPointed(null),
      },
    },
    boxes,
  );
  return shown.length ? [controls, chart] : null;
}
