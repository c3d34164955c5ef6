import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertShows, jsonOf, named } from "./reader.js";

/** Of the stacks that --folded prints, the share of those that match. @param {RegExp} pattern */
function foldedShare(pattern) {
  const lines = readFileSync("profile.folded", "utf8").trim().split("\n");
  /** @param {string[]} some */
  const samples = (some) => some.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  return samples(lines.filter((line) => pattern.test(line))) / samples(lines);
}

/** @type {import("./reader.js").Checks} */
export const profileChecks = {
  async "the flame graph's search counts each sample once, on every path"(reader) {
    for (const text of ["leaf", "seldom", "t"]) {
      await reader.open("profile");
      await reader.type("#profile input", text.toUpperCase());
      assertShows((await reader.text("#profile [role=status]")).split(": ")[1], foldedShare(new RegExp(text, "i")));
    }
  },

  async "the flame graph is one tab stop, with arrows inside it"(reader) {
    await reader.open("profile");
    await reader.focus("#profile input");
    await reader.press("Tab");
    for (let depth = 0; depth < 20; depth++) await reader.press("ArrowDown");
    await reader.press("ArrowUp");
    assert.match(await reader.text("#profile output"), /^often in two_callers: /);
    await reader.press("ArrowRight", "Enter");
    assert.equal(await reader.text("#source h3"), "seldom");
    assert.equal(
      await reader.page.$eval(".frame.pointed", (frame) =>
        Math.round(Number.parseFloat(/** @type {HTMLElement} */ (frame).style.width)),
      ),
      100,
    );
    await reader.press("Escape", "Tab");
    assert.equal(await reader.page.$(".flame:focus-within"), null);
    await reader.click(".frame", "often");
    assert.equal(await reader.text("#source h3"), "often");
  },

  async "a function's hot line and its main caller come first"(reader) {
    const leaf = named(jsonOf("profile").events[0].functions, "leaf");
    await reader.open("profile");
    await reader.click("#profile th a", "leaf");
    assertShows(named(await reader.rows("Functions of"), "leaf").Samples, leaf.samples);
    const [hottest] = await reader.rows("Lines of leaf");
    assertShows(hottest.Samples, Math.max(...leaf.lines.map((/** @type {any} */ line) => line.samples)));
    assert.match(hottest.Source, /value \* value/);
    const [main] = await reader.rows("Direct callers of leaf");
    assert.equal(main.name, "often");
    assertShows(main["Of all"], foldedShare(/often;leaf/));
  },

  async "--min-share and --threads apply"(reader) {
    await reader.open("options");
    const frames = await reader.texts(".frame");
    assert.ok(frames.includes("often") && !frames.includes("seldom"));
    assert.ok((await reader.rows("Threads of")).length > 2);
  },
};
