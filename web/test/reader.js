// What a reader does with a page, and sees on it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

/** @param {string} name @returns {any} */
export const jsonOf = (name) => JSON.parse(readFileSync(`${name}.json`, "utf8"));

/** @param {any[]} list @param {string} name */
export const named = (list, name) =>
  list.find((each) => each.name === name) ?? assert.fail(`Nothing is named ${name}.`);

/** @type {Record<string, number>} */
const factors = {
  ns: 1e-9,
  µs: 1e-6,
  ms: 1e-3,
  million: 1e6,
  billion: 1e9,
  trillion: 1e12,
  kB: 1e3,
  MB: 1e6,
  GB: 1e9,
  "%": 0.01,
};

/** The text's first figure is that number, to its last digit. Times are in seconds. @param {string} text @param {number} number */
export function assertShows(text, number) {
  const [, whole, decimals = "", power = "", unit] =
    text.match(/(-?\d[\d,]*)(?:\.(\d+))?(e-?\d+)? ?([\w%µ/]*)/) ?? assert.fail(`No figure in: ${text}`);
  const factor = (factors[unit] ?? 1) * Number(`1${power}`);
  const shown = Number(`${whole.replaceAll(",", "")}.${decimals}0`) * factor;
  assert.ok(Math.abs(shown - number) <= 0.501 * 10 ** -decimals.length * factor, `"${text}" is not ${number}`);
}

export class Reader {
  /** @param {import("puppeteer-core").Page} page */
  constructor(page) {
    this.page = page;
    /** @type {string[]} */
    this.errors = [];
    page.on("pageerror", (error) => this.errors.push(String(error)));
  }

  settle() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  /** @param {string} name */
  async open(name, view = "", width = 1280) {
    await this.page.goto("about:blank");
    await this.page.setViewport({ width, height: 900 });
    await this.page.goto(`${pathToFileURL(`${name}.html`)}${view}`, { timeout: 300_000 });
    await this.settle();
  }

  /** @param {string} selector */
  text(selector) {
    return this.page.$eval(selector, (element) => /** @type {HTMLElement} */ (element).innerText);
  }

  /** @param {string} selector */
  texts(selector) {
    return this.page.$$eval(selector, (all) => all.map((element) => /** @type {HTMLElement} */ (element).innerText));
  }

  /** Each row's cells by the columns' titles, and the first line of its first cell as `name`. @param {string} label */
  rows(label) {
    return this.page.$eval(`table[aria-label^="${label}"]`, (table) => {
      const [titles, ...rows] = [.../** @type {HTMLTableElement} */ (table).rows].map((row) => [...row.cells]);
      return rows.map((cells) => {
        const name = /** @type {HTMLElement} */ (cells[0].querySelector(".name, a") ?? cells[0]).innerText;
        return Object.fromEntries([
          ["name", name],
          ...cells.map((cell, column) => [titles[column].innerText, cell.innerText]),
        ]);
      });
    });
  }

  /** With the mouse, on the first such element whose text starts so. @param {string} selector */
  async click(selector, start = "") {
    const position = (await this.texts(selector)).findIndex((text) => text.startsWith(start));
    const element = (await this.page.$$(selector))[position] ?? assert.fail(`No ${selector} starts with "${start}".`);
    await element.evaluate((each) => each.scrollIntoView({ block: "center" }));
    await element.click();
    await this.settle();
  }

  /** @param {import("puppeteer-core").KeyInput[]} keys */
  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settle();
    }
  }

  /** @param {string} selector @param {string} text */
  async type(selector, text) {
    await this.page.type(selector, text);
    await this.settle();
  }

  /** @param {string} selector */
  async focus(selector) {
    await this.page.focus(selector);
    await this.settle();
  }

  /** @param {string} selector @param {number} x @param {number} y from its corner */
  async hover(selector, x, y) {
    const [left, top] = await this.page.$eval(selector, (element) => {
      element.scrollIntoView({ block: "center" });
      return [element.getBoundingClientRect().left, element.getBoundingClientRect().top];
    });
    await this.page.mouse.move(left + x, top + y);
    await this.settle();
  }

  async back() {
    await this.page.evaluate(
      () =>
        new Promise((done) => {
          addEventListener("hashchange", () => done(null), { once: true });
          history.back();
        }),
    );
    await this.settle();
  }
}

/** @typedef {Record<string, (reader: Reader) => Promise<void>>} Checks */
