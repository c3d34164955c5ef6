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

  async "a new function has a unit, and sorts as the greatest change"(reader) {
    const changes = jsonOf("functions").changes.filter((/** @type {any} */ each) => each.scope.startsWith("functions"));
    await reader.open("functions");
    await reader.click('table[aria-label^="Functions of"] thead button', "Change");
    const rows = await reader.rows("Functions of");
    assert.equal(rows[0].name, "leaf");
    assert.equal(rows[0].Change, "from 0");
    assertShows(rows[0].After, named(changes, "leaf").after / 1e9);
    assertShows(rows.at(-1).Change, -1);
  },

  async "a comparison says where the time changed"(reader) {
    const { parts } = jsonOf("comparison").breakdowns.find((/** @type {any} */ each) => each.by === "region");
    await reader.open("comparison");
    const rows = await reader.rows("By region");
    assert.equal(rows[0].name, "sweep");
    for (const row of rows) assertShows(row.Difference, named(parts, row.name).difference);
  },

  async "a study of scaling has each size's figures"(reader) {
    const { sizes, findings } = jsonOf("scaling");
    await reader.open("scaling");
    assert.deepEqual(
      await reader.texts(".findings .text"),
      findings.map((/** @type {any} */ each) => each.text),
    );
    const rows = await reader.rows("Sizes");
    const [efficiency] = (await reader.rows("Readings")).filter((row) => row.name.startsWith("Parallel efficiency"));
    assert.equal(rows.length, 2);
    for (const [position, size] of sizes.entries()) {
      assertShows(rows[position].Time, size.seconds);
      assertShows(rows[position]["Speed-up"], size.speedup);
      assertShows(efficiency[size.label], named(size.readings, "parallel_efficiency").value);
    }
    await reader.focus("#sizes [role=application]");
    await reader.press("End");
    assertShows((await reader.text("#sizes output")).split(": ")[1], sizes[1].speedup);
  },
};
