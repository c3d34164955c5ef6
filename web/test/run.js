// Runs every check in each browser, on the pages that tests/scripts/browsers.sh made in this folder. It prints TAP.
// With an argument, it runs only the checks whose browser and name match that pattern.
import { browsers } from "./browser.js";
import { everyPageChecks } from "./every_page.js";
import { jobChecks } from "./job.js";
import { profileChecks } from "./profile.js";
import { Reader } from "./reader.js";
import { studyChecks } from "./studies.js";
import { timeChecks } from "./time.js";

const wanted = new RegExp(process.argv[2] ?? "");
let count = 0;
for (const [browserName, launch] of Object.entries(browsers)) {
  const checks = Object.entries({
    ...jobChecks,
    ...timeChecks,
    ...profileChecks,
    ...studyChecks,
    ...everyPageChecks,
  }).filter(([name]) => wanted.test(`${browserName}: ${name}`));
  if (checks.length === 0) continue;
  const browser = await launch();
  try {
    const reader = new Reader(await browser.newPage());
    for (const [name, check] of checks) {
      await check(reader).catch((error) => reader.errors.push(error.stack));
      const errors = reader.errors.splice(0);
      console.log(`${errors.length ? "not ok" : "ok"} ${++count} - ${browserName}: ${name}`);
      for (const error of errors) console.log(error.replace(/^/gm, "# "));
      if (errors.length) process.exitCode = 1;
    }
  } finally {
    await browser.close();
  }
}
console.log(`1..${count}`);
