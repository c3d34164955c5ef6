import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { assertShows, jsonOf, named } from "./reader.js";

/** Every row of the stack that is in view. @param {import("./reader.js").Reader} reader @param {any[]} readings */
async function assertStackShows(reader, readings) {
  const rows = await reader.rows("Stack");
  assert.ok(rows.length > 5);
  for (const row of rows) {
    const { value, status, error } = named(readings, row.name);
    assertShows(row.Value, value);
    assert.ok(row.Status.startsWith(status));
    assert.equal(row.Value.includes("±"), error !== undefined);
  }
}

/** @param {import("./reader.js").Reader} reader @param {any[]} regions */
async function assertRegionsShow(reader, regions) {
  const rows = await reader.rows("Regions");
  assert.equal(rows.length, regions.length);
  for (const row of rows) {
    const region = named(regions, row.name);
    assertShows(row.Share, region.share);
    assertShows(row.Inclusive, region.thread_seconds);
    assertShows(row.Calls, region.calls);
  }
}

/** @type {import("./reader.js").Checks} */
export const jobChecks = {
  async "a job's figures are those of its JSON"(reader) {
    const job = jsonOf("job");
    await reader.open("job");
    assert.deepEqual(
      await reader.texts(".findings .text"),
      job.findings.map((/** @type {any} */ each) => each.text),
    );
    await assertStackShows(reader, job.readings);
    await assertRegionsShow(reader, job.regions);
    const whole = named(await reader.rows("Points of the roofline"), "whole run");
    assertShows(whole.Intensity, named(job.readings, "thread_arithmetic_intensity").value);
    for (const row of await reader.rows("Stack")) assert.ok(row.Status.startsWith("exact") || row.Value.includes("±"));
    assert.match(await reader.text("#stack"), /The parts of cpi_total add up to 10\d\.\d% of it/);
  },

  async "a finding links to its evidence"(reader) {
    await reader.open("job");
    assert.equal((await reader.texts(".evidence")).length, jsonOf("job").findings.length);
    await reader.click(".evidence", "See CPI stack");
    const top = await reader.page.$eval("#stack h2", (heading) => heading.getBoundingClientRect().top);
    assert.ok(top >= 0 && top < 150, `The heading is at ${top}.`);
  },

  async "a tree opens along its costly path, unfolds and sorts"(reader) {
    await reader.open("job");
    assert.match(named(await reader.rows("Stack"), "cpi_load_local_memory").Name, /bottleneck/);
    assert.ok(!(await reader.text("#stack table")).includes("cpi_load_l2\n"));
    const before = (await reader.rows("Stack")).length;
    await reader.click('#stack .fold[aria-expanded="true"]');
    assert.ok((await reader.rows("Stack")).length < before);
    await reader.click("#regions thead button", "Region");
    assert.deepEqual(
      (await reader.rows("Regions")).map((row) => row.name),
      ["solve", "exchange", "project", "sweep"],
    );
  },

  async "a rank, a host and a region filter the rest, and Back undoes that"(reader) {
    await reader.open("job");
    await reader.click("#ranks td a", "node10");
    await assertStackShows(reader, jsonOf("host").readings);
    await assertRegionsShow(reader, jsonOf("host").regions);
    assert.equal((await reader.rows("Ranks")).length, 4);
    await reader.click("#ranks th a", "rank 5");
    await assertStackShows(reader, jsonOf("rank").readings);
    await assertRegionsShow(reader, jsonOf("rank").region_tree);
    assert.equal(await reader.text("#roofline h2"), "Roofline of rank 5");
    const own = named(await reader.rows("Points of the roofline"), "whole run");
    assertShows(own.Rate, jsonOf("rank").roofline.points[0].gflops);
    await reader.click("#regions th a", "sweep");
    assert.equal(await reader.text("#stack h2"), "CPI stack of rank 5 in sweep");
    const view = await reader.page.evaluate(() => location.hash);
    for (let step = 0; step < 3; step++) await reader.back();
    await assertStackShows(reader, jsonOf("job").readings);
    await reader.open("job", view);
    await assertStackShows(reader, named(jsonOf("rank").regions, "sweep").readings);
  },

  async "an address that names nothing shows the whole"(reader) {
    await reader.open("job", "#rank=99&host=x&region=y&by=z&zoom=9-x&at=%&frame=-1");
    await assertStackShows(reader, jsonOf("job").readings);
  },

  async "the map's menu, scale and values agree, also after Back"(reader) {
    const ipc = named(jsonOf("job").readings, "ipc");
    await reader.open("job");
    await reader.page.select("#ranks select", "ipc");
    await reader.page.select("#ranks select", "time in sweep");
    await reader.back();
    assert.equal(await reader.page.$eval("select", (menu) => menu.value), "ipc");
    assertShows(await reader.text(".legend .low"), ipc.min);
    assertShows(await reader.text(".legend .high"), ipc.max);
    await reader.focus(".map");
    await reader.press("End", "ArrowLeft", "ArrowLeft");
    const [where, value] = (await reader.text("#ranks output")).split(": ");
    assert.match(where, /^rank 5 on node10/);
    assertShows(value, named(jsonOf("rank").readings, "ipc").value);
    assert.match(value, /estimated/);
    await reader.press("Enter");
    assert.match(await reader.text(".filters"), /rank 5 on node10/);
    await reader.hover(".map", 10, 30);
    assert.match(await reader.text("#ranks output"), /^rank 0 on node9/);
  },

  async "the roofline gives each point to the keyboard"(reader) {
    await reader.open("job");
    await reader.focus("#roofline [role=application]");
    await reader.press("End");
    const [name, figures] = (await reader.text("#roofline output")).split(": ");
    assert.equal(name, "project");
    assertShows(figures, jsonOf("job").roofline.points.find((/** @type {any} */ each) => each.region === name).gflops);
  },

  async "missing and failed ranks are at the top, and a user's text stays text"(reader) {
    await reader.open("faults");
    assert.match(await reader.text(".facts"), /3 of 4 ranks/);
    assert.equal(await reader.text(".notice strong"), "1 rank is missing. 1 rank failed.");
    assert.match(named(await reader.rows("Ranks"), "rank 2").Rank, /failed with status 1/);
    assert.equal(await reader.text("header code"), jsonOf("faults").command);
    assert.match(await reader.text("header code"), /<\/script><img src=x id=injected>/);
    assert.equal(await reader.page.$("img"), null);
  },

  async "a timeline gives its values to the keyboard and the pointer"(reader) {
    const [first, second] = jsonOf("faults").intervals;
    await reader.open("faults");
    await reader.focus("#timeline [role=application]");
    await reader.press("ArrowRight");
    const [, , end, value] = (await reader.text("#timeline output")).match(/(.*) to (.*): (.*)/) ?? [];
    assertShows(end, second.end);
    assertShows(value, (1e-9 * second.readings[0].value) / (second.end - first.end));
    await reader.hover("#timeline .u-over", 2, 20);
    assert.match(await reader.text("#timeline output"), /^0 s to /);
  },

  async "repeats show their spread"(reader) {
    const faults = named(jsonOf("repeats").readings, "page-faults");
    await reader.open("repeats");
    const row = named(await reader.rows("Values"), "page-faults");
    assertShows(row["Mean of runs"], faults.value);
    assertShows(row["Mean of runs"].split("±")[1], faults.error);
    assertShows(row["Lowest run"], faults.min);
    assertShows(row["Highest run"], faults.max);
  },

  async "a thread of --per has its own values"(reader) {
    const [part] = jsonOf("parts").subtotals;
    await reader.open("parts");
    await reader.click("#ranks th a", part.name);
    assertShows((await reader.rows("Values"))[0].Value, 1e-9 * part.readings[0].value);
  },

  async "a large job's map fits a screen, zooms and searches"(reader) {
    assert.ok(statSync("large.html").size < 10e6);
    await reader.open("large");
    assert.ok((await reader.page.$eval(".map", (map) => map.clientHeight)) <= 500);
    const [slowest] = await reader.rows("Ranks");
    assert.deepEqual([slowest.name, slowest.Host], ["rank 77", "node1"]);
    assertShows(slowest["Elapsed time"], 400 * (1 + Math.sin(77) / 100));
    assert.deepEqual(await reader.texts("#ranks .chip"), ["elapsed time", "EVENT_7"]);
    assertShows(await reader.text(".legend .high"), 106);
    assert.match(await reader.text("#values"), /EVENT_2: estimated: partial, without 2 of .*; it was multiplexed/);
    const all = await reader.text("#ranks [role=status]");
    await reader.focus(".map");
    await reader.press("+");
    assert.notEqual(await reader.text("#ranks [role=status]"), all);
    await reader.click("#ranks a", "Zoom out");
    assert.equal(await reader.text("#ranks [role=status]"), all);
    await reader.type("#ranks input", "77");
    await reader.press("Enter");
    assert.equal(await reader.text("#values h2"), "Values of rank 77");
  },
};
