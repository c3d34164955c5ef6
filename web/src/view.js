// What the reader has chosen. It lives only in the address, so Back and a pasted link give the same view.
import { h } from "./libraries.js";

/** @typedef {"at" | "rank" | "host" | "region" | "by" | "zoom" | "event" | "frame" | "find" | "function"} ViewKey */
/** @typedef {Partial<Record<ViewKey, string | number | null>>} ViewChange */

/** @param {ViewKey} key */
export const chosen = (key) => new URLSearchParams(location.hash.slice(1)).get(key);

/** Null unless it is a position in a list of that length. @param {ViewKey} key @param {number} length */
export function chosenPosition(key, length) {
  const text = chosen(key) ?? "";
  return /^\d+$/.test(text) && Number(text) < length ? Number(text) : null;
}

/** @param {ViewChange} change */
function addressWith(change) {
  const view = new URLSearchParams(location.hash.slice(1));
  // These are positions in lists that differ from rank to rank.
  const leaves = ["rank", "host"].some((key) => key in change) ? { frame: null, function: null } : {};
  for (const [key, value] of Object.entries({ ...leaves, ...change })) {
    if (value === null || value === "") view.delete(key);
    else view.set(key, String(value));
  }
  return `#${view}`;
}

/** Typing `replaces` the view, so that Back does not go letter by letter. @param {ViewChange} change */
export function choose(change, replaces = false) {
  const address = addressWith(change);
  if (address !== (location.hash || "#")) history[replaces ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new Event("viewchange"));
}

/** @param {string} section */
const headingOf = (section) => document.getElementById(section)?.querySelector("h2");

export function goToChosenSection() {
  const heading = headingOf(chosen("at") ?? "");
  heading?.scrollIntoView();
  heading?.focus({ preventScroll: true });
}

/** @param {ViewChange} change @param {Children} children */
export function link(change, children, attributes = {}) {
  /** @param {MouseEvent} event */
  const onClick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const anchor = /** @type {HTMLElement} */ (event.currentTarget);
    const section = anchor.closest("section")?.id ?? "";
    choose(change);
    if (change.at) goToChosenSection();
    // The focus must not go with a link that the new view lacks.
    else if (!anchor.isConnected) headingOf(section)?.focus({ preventScroll: true });
  };
  return h("a", { href: addressWith(change), onClick, ...attributes }, children);
}
