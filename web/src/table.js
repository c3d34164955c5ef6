// A table that sorts, shows its rows a page at a time, and folds if they form a tree.
import { naturalOrder, wholeText } from "./format.js";
import { h, useMemo, useState } from "./libraries.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {Children} [heading] in place of the title
 * @property {(row: Row) => Children} cell
 * @property {(row: Row) => number | string | null | undefined} [key] what it sorts by
 * @property {string} [look] a class. Without one it holds numbers
 */

/**
 * @template Row
 * @typedef {object} TableProps
 * @property {string} label
 * @property {Row[]} rows in a tree, each before those below it
 * @property {(Column<Row> | false | null | undefined)[]} columns the first names the row
 * @property {string} [sortedBy] the title of a column
 * @property {number} [pageSize]
 * @property {(row: Row) => number} [depthOf]
 * @property {(row: Row) => boolean} [startsOpen]
 * @property {(row: Row) => string} [lookOf]
 */

/** @param {number[]} depths @returns {number[][]} the positions below each row, and last those at the top */
function childrenByDepth(depths) {
  /** @type {number[][]} */
  const children = [...depths.map(() => []), []];
  /** @type {number[]} */
  const path = [];
  depths.forEach((depth, position) => {
    while (path.length && depths[path[path.length - 1]] >= depth) path.pop();
    children[path.at(-1) ?? depths.length].push(position);
    path.push(position);
  });
  return children;
}

/** Rows with no key come last either way. @param {(number | string | null | undefined)[]} keys @param {number} sign */
function byKeys(keys, sign) {
  /** @param {number} one @param {number} other */
  return (one, other) => {
    const [left, right] = [keys[one], keys[other]];
    const lacksLeft = left == null || Number.isNaN(left);
    const lacksRight = right == null || Number.isNaN(right);
    if (lacksLeft || lacksRight) return Number(lacksLeft) - Number(lacksRight);
    if (typeof left === "string") return sign * naturalOrder(left, String(right));
    return left === right ? 0 : sign * (left - Number(right));
  };
}

/** @template Row @param {TableProps<Row>} props */
function Table({ label, rows, sortedBy, pageSize = 25, depthOf, startsOpen, lookOf, ...rest }) {
  const columns = rest.columns.filter((column) => !!column);
  const [order, setOrder] = useState({ title: sortedBy, sign: -1 });
  const [limit, setLimit] = useState(pageSize);
  const [opened, setOpened] = useState(/** @type {Map<number, boolean>} */ (new Map()));
  const children = useMemo(() => {
    const lists = depthOf ? childrenByDepth(rows.map(depthOf)) : [rows.map((_, position) => position)];
    const key = columns.find((column) => column.title === order.title)?.key;
    const compare = key && byKeys(rows.map(key), order.sign);
    for (const list of compare ? lists : []) list.sort(compare);
    return lists;
  }, [rows, order]);
  /** @param {number} position */
  const isOpen = (position) => opened.get(position) ?? startsOpen?.(rows[position]) ?? false;

  const visible = [];
  for (const waiting = children[children.length - 1].toReversed(); waiting.length; ) {
    const position = waiting.pop() ?? 0;
    visible.push(position);
    if (depthOf && isOpen(position)) for (const child of children[position].toReversed()) waiting.push(child);
  }

  /** @param {Column<Row>} column */
  const heading = ({ title, heading: content = title, key, look }) => {
    const isSorted = order.title === title;
    const onClick = () => setOrder({ title, sign: isSorted ? -order.sign : look ? 1 : -1 });
    const direction = order.sign > 0 ? "ascending" : "descending";
    return h(
      "th",
      { scope: "col", class: look ?? "number", "aria-sort": isSorted ? direction : undefined },
      key && rows.length > 1 ? h("button", { type: "button", onClick }, content) : content,
    );
  };
  /** @param {number} position */
  const foldButton = (position) =>
    h("button", {
      type: "button",
      class: "fold",
      "aria-label": "Its parts",
      "aria-expanded": isOpen(position),
      onClick: () => setOpened(new Map(opened).set(position, !isOpen(position))),
    });
  /** @param {number} position */
  const line = (position) => {
    const row = rows[position];
    const style = depthOf && { "--depth": Math.min(depthOf(row), 16) };
    const fold = depthOf && children[position].length > 0 && foldButton(position);
    return h(
      "tr",
      { key: position, class: lookOf?.(row) },
      h("th", { scope: "row", class: depthOf ? "branch" : undefined, style }, fold, columns[0].cell(row)),
      columns.slice(1).map(({ cell, look }) => h("td", { class: look ?? "number" }, cell(row))),
    );
  };
  const more = h(
    "button",
    { type: "button", class: "more", onClick: () => setLimit(4 * limit) },
    `Show more (${wholeText(limit)} of ${wholeText(visible.length)} rows)`,
  );
  const head = h("thead", null, h("tr", null, columns.map(heading)));
  const body = h("tbody", null, visible.slice(0, limit).map(line));
  // Without a button to focus, the keyboard could not scroll it.
  const tabIndex = rows.length > 1 && columns.some((column) => column.key) ? undefined : 0;
  return [
    h("div", { class: "scroll", tabIndex }, h("table", { "aria-label": label }, head, body)),
    visible.length > limit && more,
  ];
}

/** Another label or first order makes it start afresh. @template Row @param {TableProps<Row>} props */
export const table = (props) => h(Table, /** @type {any} */ ({ key: `${props.label} ${props.sortedBy}`, ...props }));

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null | undefined} key
 * @param {(number: number, row: Row) => Children} text
 * @returns {Column<Row>}
 */
export function numberColumn(title, key, text) {
  /** @param {Row} row */
  const cell = (row) => {
    const number = key(row);
    return number == null ? null : text(number, row);
  };
  return { title, key, cell };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} key
 * @param {(row: Row) => Children} [cell]
 * @returns {Column<Row>}
 */
export const wordColumn = (title, key, cell = key) => ({ title, key, cell, look: "words" });
