// The small parts that every kind of page is made of.
/** @import { Finding, Status } from "./data" */
import { duration, percent } from "./format.js";
import { h, useRef, useState } from "./libraries.js";
import { link } from "./view.js";

const mostNotes = 2;

/** @typedef {{ id: string, title: string, scope?: string, body: Children }} Section */

/** @param {string} text @param {string} look */
export const tag = (text, look) => h("span", { class: `tag ${look}` }, text);

/** @param {Status} status */
export const statusTag = (status) =>
  status === "exact" ? null : tag(status.replace("-", " "), status === "estimated" ? "warning" : "bad");

/** @param {Children} text */
export const remark = (text) => (text ? h("p", { class: "remark" }, text) : null);

/** @param {string[]} lines */
export function remarks(lines, look = "remark") {
  const items = lines.map((line) => h("li", null, line));
  return lines.length ? h("ul", { class: look }, items) : null;
}

/** @param {number} from @param {number} to */
export function spanning(from, to) {
  const [left, right] = [from, to].map((share) => 100 * Math.min(Math.max(share, 0), 1));
  return { left: `${left}%`, width: `${right - left}%` };
}

/** @param {number | null | undefined} share @param {{ error?: number, look?: string }} options */
export function shareBar(share, { error, look = "" } = {}) {
  if (share == null) return null;
  const interval = error ? h("i", { class: "interval", style: spanning(share - error, share + error) }) : null;
  return [percent(share), h("span", { class: "track" }, h("i", { class: look, style: spanning(0, share) }), interval)];
}

/** Leaves out those with no value. @param {[Children, Children][]} pairs @param {string} look */
export function terms(pairs, look) {
  const items = pairs
    .filter(([, value]) => value)
    .map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value)));
  return items.length ? h("dl", { class: look }, items) : null;
}

/** Its contents are made only once it is opened. @param {{ title: string, isOpen?: boolean, make: () => Children }} props */
export function Folded({ title, isOpen = false, make }) {
  const [open, setOpen] = useState(isOpen);
  /** @param {Event} event */
  const onToggle = (event) => setOpen(/** @type {HTMLDetailsElement} */ (event.currentTarget).open);
  return h("details", { open, onToggle }, h("summary", null, title), open && make());
}

/** @param {{ text: string }} props */
export function Command({ text }) {
  const code = useRef(/** @type {HTMLElement | null} */ (null));
  const [copied, setCopied] = useState("");
  const onClick = async () => {
    if (code.current) getSelection()?.selectAllChildren(code.current);
    // Where the browser refuses, the command stays selected for the reader to copy.
    await navigator.clipboard?.writeText(text).then(
      () => setCopied(text),
      () => {},
    );
  };
  return h(
    "div",
    { class: "command" },
    h("code", { ref: code }, text),
    h("button", { type: "button", onClick }, copied === text ? "Copied" : "Copy"),
  );
}

/** What is wrong with a result, and its notes, of which many are folded. @param {string} fault @param {string[]} notes */
export function notice(fault, notes) {
  const shown = notes.length > mostNotes + 1 ? mostNotes : notes.length;
  const rest = notes.slice(shown);
  return (
    (fault || notes.length > 0) &&
    h(
      "div",
      { class: fault ? "notice bad" : "notice" },
      fault && h("strong", null, fault),
      remarks(notes.slice(0, shown), "notes"),
      rest.length > 0 &&
        h(Folded, { title: `${rest.length} more notes`, isOpen: fault !== "", make: () => remarks(rest, "notes") }),
    )
  );
}

/** @param {Finding[]} findings @param {(finding: Finding) => Children} evidenceFor */
export function findingList(findings, evidenceFor) {
  const items = findings.map((finding) =>
    h(
      "li",
      null,
      finding.seconds ? tag(`costs ${duration(finding.seconds)}`, "bad") : null,
      h("span", { class: "text" }, finding.text),
      " ",
      evidenceFor(finding),
      finding.next && h(Command, { text: finding.next }),
    ),
  );
  return h("ol", { class: "findings" }, items);
}

/** @param {{ title: string, top: Children, filters?: Children, sections: (Section | null)[] }} props */
export function Layout({ title, top, filters, sections }) {
  const shown = sections.filter((section) => !!section);
  document.title = `countwise: ${title}`;
  const contents = shown.map((section) => h("li", null, link({ at: section.id }, section.title)));
  const bodies = shown.map(({ id, title, scope, body }) =>
    h(
      "section",
      { id, key: id === "ranks" ? id : `${id} ${scope}` },
      h("h2", { tabIndex: -1 }, title, scope && h("small", null, ` ${scope}`)),
      body,
    ),
  );
  return [
    h("nav", { "aria-label": "Contents" }, h("b", null, "countwise"), h("ul", null, contents)),
    h("main", null, h("header", null, top), filters, bodies),
  ];
}
