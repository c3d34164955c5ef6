// Added to the end of a page: uses it as a reader would, and writes what it saw into the title.
const seen = {};
const shownNames = (table) => [...table.tBodies[0].rows].filter((row) => !row.hidden).map((row) => row.cells[0].innerText.split("\n")[0]);
const tables = [...document.querySelectorAll("table.sortable")];

const stack = tables.find((table) => table.textContent.includes("cpi_dispatch_held"));
if (stack) {
  seen.open = shownNames(stack).filter((name) => /^cpi_(load_local_memory|dispatch_held$)/.test(name));
  [...stack.querySelectorAll(".fold")].find((fold) => fold.nextSibling.data === "cpi_dispatch").click();
  seen.unfolded = shownNames(stack).includes("cpi_dispatch_held");
  tables[0].querySelector("th button").click();
  seen.sorted = shownNames(tables[0]);
  seen.hosts = [...document.querySelectorAll(".host > legend")].map((legend) => legend.textContent);
}
const flame = document.querySelector(".flame");
if (flame) {
  const frame = [...flame.querySelectorAll(".frame")].filter((each) => each.dataset.share < 0.3 && each.dataset.share > 0.02)[0];
  frame.click();
  seen.zoomed = Math.round(parseFloat(frame.style.width));
  const input = flame.querySelector("input");
  input.value = "MAIN";
  input.dispatchEvent(new Event("input"));
  seen.found = parseFloat(flame.querySelector("output").value) > 80;
}
seen.unreachable = [...document.querySelectorAll(".fold, .frame, th > *")].filter((element) => element.tabIndex < 0).length;
seen.loaded = performance.getEntriesByType("resource").length;
document.title = JSON.stringify(seen).replaceAll('"', "");
