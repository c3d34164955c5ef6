import assert from "node:assert/strict";
import { assertShows, jsonOf, named } from "./reader.js";

/** @type {import("./reader.js").Checks} */
export const studyChecks = {
  async "a comparison has the time and the real changes first, and folds the rest"(reader) {
    const changes = jsonOf("comparison").changes.filter((/** @type {any} */ change) => change.scope === "");
    await reader.open("comparison");
    assertShows((await reader.texts(".cards dd"))[2], named(changes, "time").percent / 100);
    const rows = await reader.rows("Whole run");
    assert.equal(rows[0].name, "time");
    for (const row of rows) {
      const change = named(changes, row.name);
      assert.notEqual(change.verdict, "noise");
      assertShows(row.Change, change.percent / 100);
      assertShows(row.After, change.after * (change.unit === "%" ? 0.01 : 1));
    }
    assert.ok((await reader.page.evaluate(() => document.body.scrollHeight)) < 4000);
    const zeros = changes.filter((/** @type {any} */ change) => change.before === 0 && change.after === 0);
    await reader.click("summary", `${zeros.length} values at 0`);
    assert.equal((await reader.rows("Whole run: at 0"))[0].name, zeros[0].name);
  },
};
