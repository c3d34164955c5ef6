/** @import { Page } from "./data" */
import { ComparisonPage } from "./comparison.js";
import { h, render } from "./libraries.js";
import { ReportPage } from "./report.js";
import { ScalingPage } from "./scaling.js";
import { goToChosenSection } from "./view.js";

/** @type {Page} */
const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

function content() {
  if (page.kind === "report") return h(ReportPage, { report: page });
  return page.kind === "scaling" ? h(ScalingPage, { scaling: page }) : h(ComparisonPage, { comparison: page });
}

const show = () => render(content(), document.getElementById("page") ?? document.body);

for (const change of ["hashchange", "viewchange"]) addEventListener(change, show);
show();
// The charts take their room a moment later.
requestAnimationFrame(goToChosenSection);
