"use strict";
const depthOf = (row) => Number(row.dataset.depth ?? 0);

function showOpenRows(body) {
  let closedAt = Infinity;
  for (const row of body.rows) {
    row.hidden = depthOf(row) > closedAt;
    if (!row.hidden) closedAt = row.querySelector(".fold[aria-expanded=false]") ? depthOf(row) : Infinity;
  }
}

// A row keeps its parts below it.
function sortRows(body, column, sign) {
  const root = { parts: [] };
  const path = [root];
  for (const row of body.rows) {
    const cell = row.cells[column];
    const isNumber = cell.dataset.sort !== undefined || cell.classList.contains("number");
    const key = isNumber ? parseFloat(cell.dataset.sort ?? cell.textContent.replaceAll(",", "")) || 0 : cell.textContent;
    const node = { row, key, parts: [] };
    path.length = Math.min(path.length, depthOf(row) + 1);
    path.at(-1).parts.push(node);
    path.push(node);
  }
  const { compare } = new Intl.Collator("en", { numeric: true });
  const order = (a, b) => sign * (typeof a.key === "number" ? a.key - b.key : compare(a.key, b.key));
  for (const waiting = [root]; waiting.length; ) {
    const node = waiting.pop();
    if (node.row) body.append(node.row);
    waiting.push(...node.parts.sort(order).reverse());
  }
}

function prepareTable(table) {
  const body = table.tBodies[0];
  const heads = [...table.tHead.rows[0].cells];
  for (const head of heads) {
    const button = document.createElement("button");
    button.append(...head.childNodes);
    head.append(button);
    button.addEventListener("click", () => {
      const ascends = head.ariaSort ? head.ariaSort === "descending" : !head.classList.contains("number");
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = ascends ? "ascending" : "descending";
      sortRows(body, head.cellIndex, ascends ? 1 : -1);
    });
  }
  body.addEventListener("click", ({ target }) => {
    if (!target.matches(".fold")) return;
    target.ariaExpanded = target.ariaExpanded === "false";
    showOpenRows(body);
  });
  showOpenRows(body);
}

function prepareFlame(flame) {
  const frames = [...flame.querySelectorAll(".frame")].map((element) => ({
    element, left: Number(element.dataset.left), share: Number(element.dataset.share),
  }));
  function zoom(view) {
    for (const { element, left, share } of frames) {
      const from = Math.max(0, (left - view.left) / view.share);
      const to = Math.min(1, (left + share - view.left) / view.share);
      element.hidden = to - from < 0.002;
      element.style.left = `${100 * from}%`;
      element.style.width = `${100 * (to - from)}%`;
    }
  }
  // Callers come first, so a frame inside one that was found is not added again.
  function find(text) {
    let found = 0;
    let reached = 0;
    for (const { element, left, share } of frames) {
      const matches = text !== "" && element.textContent.toLowerCase().includes(text.toLowerCase());
      element.classList.toggle("found", matches);
      if (!matches || left + share / 2 < reached) continue;
      found += share;
      reached = left + share;
    }
    flame.querySelector("output").value = text ? `${(100 * found).toFixed(1)}% of the samples.` : "";
  }
  const showAll = () => zoom({ left: 0, share: 1 });
  for (const frame of frames) frame.element.addEventListener("click", () => zoom(frame));
  flame.querySelector(".reset").addEventListener("click", showAll);
  flame.addEventListener("keydown", ({ key }) => key === "Escape" && showAll());
  flame.querySelector("input").addEventListener("input", ({ target }) => find(target.value));
  showAll();
}

function prepareMap(choice) {
  const shown = (number) => number.toLocaleString("en", { maximumSignificantDigits: 6 });

  function paint() {
    const { values, outliers } = choice.selectedOptions[0].dataset;
    const numbers = values.split(",").map(parseFloat);
    const outlying = new Set(outliers.split(","));
    const known = numbers.filter(Number.isFinite);
    const low = known.reduce((a, b) => Math.min(a, b), 0);
    const high = known.reduce((a, b) => Math.max(a, b), low);
    for (const tile of document.querySelectorAll(".tile")) {
      const number = numbers[tile.dataset.index];
      const measured = Number.isFinite(number);
      const shade = high > low ? (number - low) / (high - low) : 0;
      tile.style.background = measured ? `hsl(210 70% ${93 - 38 * shade}%)` : "";
      tile.classList.toggle("none", !measured);
      tile.classList.toggle("outlier", outlying.has(tile.textContent));
      tile.title = `${tile.dataset.name}: ${measured ? shown(number) : "not measured"}`;
    }
    document.getElementById("low").textContent = known.length ? shown(low) : "";
    document.getElementById("high").textContent = known.length ? shown(high) : "";
  }

  choice.addEventListener("change", paint);
  paint();
}

document.querySelectorAll("table.sortable").forEach(prepareTable);
document.querySelectorAll(".flame").forEach(prepareFlame);
document.querySelectorAll("#choice").forEach(prepareMap);
