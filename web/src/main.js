/** @import { Page } from "./data" */
import { ComparisonPage } from "./comparison.js";
import { h, render } from "./libraries.js";
import { ReportPage } from "./report.js";
import { goToChosenSection } from "./view.js";

/** @type {Page} */
const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

function show() {
  const content = page.kind === "report" ? h(ReportPage, { report: page }) : h(ComparisonPage, { comparison: page });
  render(content, document.getElementById("page") ?? document.body);
}

for (const change of ["hashchange", "viewchange"]) addEventListener(change, show);
show();
// The charts take their room a moment later.
requestAnimationFrame(goToChosenSection);
