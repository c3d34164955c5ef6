import assert from "node:assert/strict";
import axe from "axe-core";

const pages = ["job", "faults", "profile", "time", "comparison", "scaling"];

/** @param {import("./reader.js").Reader} reader */
async function assertAccessible({ page }) {
  await page.evaluate(axe.source);
  const { violations } = /** @type {import("axe-core").AxeResults} */ (await page.evaluate("axe.run()"));
  assert.deepEqual(
    violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}: ${nodes[0].failureSummary}`),
    [],
  );
}

/** @param {string} name @returns {[string, (reader: import("./reader.js").Reader) => Promise<void>][]} */
const checksOf = (name) => [
  [
    `the page "${name}" passes axe, and loads nothing`,
    async (reader) => {
      await reader.open(name, "#rank=1");
      assert.equal(await reader.page.evaluate(() => performance.getEntriesByType("resource").length), 0);
      await assertAccessible(reader);
      // Firefox's driver cannot change the colour scheme.
      if (!(await reader.page.browser().version()).includes("Chrom")) return;
      await reader.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
      await assertAccessible(reader).finally(() => reader.page.emulateMediaFeatures());
    },
  ],
  [
    `in a narrow window, the names and verdicts of "${name}" stay in sight`,
    async (reader) => {
      await reader.open(name, "", 400);
      const hidden = await reader.page.evaluate(() => {
        for (const box of document.querySelectorAll(".scroll")) box.scrollLeft = box.scrollWidth;
        return [...document.querySelectorAll("main, tbody th, th .tag, canvas")]
          .filter((each) => each.getBoundingClientRect().left < 0 || each.getBoundingClientRect().right > innerWidth)
          .map((each) => each.outerHTML.slice(0, 200));
      });
      assert.deepEqual(hidden, []);
      assert.ok(await reader.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    },
  ],
];

/** @type {import("./reader.js").Checks} */
export const everyPageChecks = Object.fromEntries(pages.flatMap(checksOf));
