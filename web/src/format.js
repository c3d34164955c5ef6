// Numbers for people, as src/analysis/number_text.cpp writes them.
/** @import { Status } from "./data" */

export const noValue = "–";
const timeUnits = ["ns", "µs", "ms", "s"];
const sizeUnits = ["B", "kB", "MB", "GB", "TB", "PB"];
const largeNumbers = ["", "thousand", "million", "billion", "trillion"];

/** @param {number} number */
export const wholeText = (number) => number.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");

/** @param {number} number */
function threeDigits(number) {
  const size = Math.abs(number);
  if (size === 0 || size >= 99.95) return wholeText(number);
  return size < 0.001 ? number.toExponential(2) : number.toPrecision(3);
}

/** @param {number} number @param {string[]} names @param {number} start */
function inSteps(number, names, start) {
  let [amount, step] = [number, start];
  for (; step > 0 && amount !== 0 && Math.abs(amount) < 1; step--) amount *= 1000;
  for (; step + 1 < names.length && Math.abs(amount) >= 999.5; step++) amount /= 1000;
  return `${threeDigits(amount)} ${names[step]}`;
}

/**
 * To three digits, with the unit: "1.23 billion", "45.6 GB", "12.0 ms".
 * @param {number | null | undefined} number
 */
export function magnitude(number, unit = "", isWhole = false) {
  if (number == null || Number.isNaN(number)) return noValue;
  if (timeUnits.includes(unit)) return inSteps(number, timeUnits, timeUnits.indexOf(unit));
  if (unit === "B") return inSteps(number, sizeUnits, 0);
  const plain = isWhole ? wholeText(number) : threeDigits(number);
  const figure = Math.abs(number) >= 1e6 ? inSteps(number, largeNumbers, 0) : plain;
  return unit === "" || unit === "%" ? figure + unit : `${figure} ${unit}`;
}

/** @param {number | null | undefined} seconds */
export const duration = (seconds) => magnitude(seconds, "s");

/** @param {number | null | undefined} share */
export const percent = (share) => (share == null ? noValue : `${(100 * share).toFixed(1)}%`);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${wholeText(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** "a, b and 3 more". @param {(string | number)[]} items */
export function firstFew(items, total = items.length) {
  const named = items.slice(0, 6).map(String);
  if (total > named.length) named.push(`${wholeText(total - named.length)} more`);
  return named.length < 2 ? named.join("") : `${named.slice(0, -1).join(", ")} and ${named.at(-1)}`;
}

/** Of a string with a digit for each item, or one for all. @param {string} digits @param {number} index */
export function statusAt(digits, index) {
  /** @type {Status[]} */
  const statuses = ["exact", "estimated", "suspect", "not-measured"];
  return statuses[Number(digits[digits.length === 1 ? 0 : index])];
}

/** @param {Status} status */
export const statusRemark = (status) => (status === "exact" ? "" : ` (${status.replace("-", " ")})`);

/** So that node9 comes before node10. */
export const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
