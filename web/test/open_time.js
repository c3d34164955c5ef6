// Usage: node open_time.js PAGE
// Prints how long a page takes to open in Chromium, until its first frame, once the browser has started.
import { statSync } from "node:fs";
import { browsers } from "./browser.js";
import { Reader } from "./reader.js";

const path = process.argv[2];
const browser = await browsers.chromium();
try {
  console.log(`${(statSync(path).size / 1e6).toFixed(1)} MB`);
  for (let trial = 0; trial < 3; trial++) {
    const page = await browser.newPage();
    const session = await page.createCDPSession();
    await session.send("Performance.enable");
    await new Reader(page).open(path.replace(/\.html$/, ""));
    const elapsed = await page.evaluate(() => performance.now() / 1000);
    const { metrics } = await session.send("Performance.getMetrics");
    const cpu = metrics.find(({ name }) => name === "ProcessTime")?.value;
    console.log(`${elapsed.toFixed(2)} s elapsed, ${cpu?.toFixed(2)} s of CPU time in the page's process`);
    await page.close();
  }
} finally {
  await browser.close();
}
