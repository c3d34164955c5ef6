import assert from "node:assert/strict";
import { assertShows, jsonOf, named } from "./reader.js";

/** Of the JSON's stacks, the share that has the text in a function's name. @param {any} stacks @param {string} text */
function shareWith({ modules, functions, nodes }, text) {
  const hasText = [false];
  let [found, all] = [0, 0];
  for (const [parent, position, , weight = 0] of nodes) {
    const [module, name] = functions[position];
    hasText.push(hasText[parent] || (name || modules[module]).includes(text));
    all += weight;
    if (hasText.at(-1)) found += weight;
  }
  return found / all;
}

/** @type {import("./reader.js").Checks} */
export const timeChecks = {
  async "a job's split, efficiencies and MPI sites are those of its JSON"(reader) {
    const job = jsonOf("time");
    /** @param {string} name */
    const value = (name) => named(job.readings, name).value;
    await reader.open("time");
    const [whole] = await reader.rows("Time");
    assertShows(whole.Computing, value("compute_seconds") / value("thread_seconds"));
    assertShows(whole.MPI, value("mpi_seconds") / value("thread_seconds"));
    const efficiencies = await reader.rows("Efficiencies");
    assertShows(named(efficiencies, "Parallel efficiency").Value, value("parallel_efficiency"));
    assertShows(named(efficiencies, "Load balance").Value, value("mpi_load_balance"));
    const [site] = await reader.rows("MPI sites");
    assert.match(site.Call, new RegExp(`^MPI_Allreduce\\s+mpi_work.c:${job.mpi_sites[0].line} `));
    assertShows(site.Time, job.mpi_sites[0].seconds);
    assertShows(site.Calls, job.mpi_sites[0].calls);
    await reader.focus("#time [role=application]");
    const [bin] = job.time_bins;
    const all = bin.compute_seconds + bin.mpi_seconds + bin.openmp_wait_seconds + bin.idle_seconds + bin.io_seconds;
    assertShows((await reader.text("#time output")).split(": ")[1], bin.compute_seconds / all);
  },

  async "the rank that computes most comes first, and not the one that waits for it"(reader) {
    const times = jsonOf("time").rank_times;
    await reader.open("time");
    const [busy, waiting] = await reader.rows("Ranks");
    assert.deepEqual([busy.name, waiting.name, busy.Host], ["rank 1", "rank 0", times[1].host]);
    assertShows(busy["Computing time"], times[1].compute_seconds);
    assertShows(waiting["Waiting time"], times[0].mpi_seconds + times[0].idle_seconds);
    assertShows(busy["Elapsed time"], jsonOf("late_rank").seconds);
  },

  async "a rank's rates and hottest functions are those of its own report"(reader) {
    const own = jsonOf("late_rank");
    await reader.open("time", "#rank=0&by=cpus_utilised");
    const inMap = named(await reader.rows("Ranks"), "rank 1").Cpus_utilised;
    await reader.click("#ranks th a", "rank 1");
    const { Value } = named(await reader.rows("Values"), "cpus_utilised");
    assertShows(Value, named(own.readings, "cpus_utilised").value);
    assertShows(inMap, named(own.readings, "cpus_utilised").value);
    const [hottest] = await reader.rows("Hottest functions");
    assertShows(
      hottest["Of rank 1"],
      Math.max(...own.events[0].functions.map((/** @type {any} */ each) => each.share)),
    );
  },

  async "a rank has its own MPI sites, timeline and flame graph"(reader) {
    for (const [rank, own] of [jsonOf("early_rank"), jsonOf("late_rank")].entries()) {
      await reader.open("time", "#function=1");
      await reader.click("#ranks th a", `rank ${rank}`);
      assert.equal(await reader.text("#mpi h2"), `MPI of rank ${rank}`);
      const [site] = await reader.rows("MPI sites");
      assertShows(site.Time, own.mpi_sites[0].seconds);
      assert.equal(site.Waiting, undefined);
      assert.equal(await reader.text("#time figcaption"), `The split of rank ${rank}, over time`);
      await reader.focus("#time [role=application]");
      const [bin] = own.time_bins;
      const all = bin.compute_seconds + bin.mpi_seconds + bin.openmp_wait_seconds + bin.idle_seconds + bin.io_seconds;
      assertShows((await reader.text("#time output")).split(": ")[1], bin.compute_seconds / all);
      const samples = own.events[0].functions.map((/** @type {any} */ each) => each.samples);
      const rows = await reader.rows("Functions of");
      // The time in the kernel may lead, and has no samples.
      const hottest = rows.find((row) => row.Samples !== "0");
      assertShows(hottest.Samples, Math.max(...samples));
      assert.equal(await reader.text("#source h3"), rows[0].name);
      await reader.type("#profile input", hottest.name);
      assertShows((await reader.text("#profile [role=status]")).split(": ")[1], shareWith(own.stacks[0], hottest.name));
    }
  },

  async "the focus stays in the section of a link that goes away"(reader) {
    await reader.open("time");
    await reader.focus("#time th a");
    await reader.press("Enter");
    assert.equal(await reader.text("#time :focus"), "Where the time went");
  },

  async "a process's threads and parallel regions are those of its JSON"(reader) {
    const run = jsonOf("team");
    await reader.open("team");
    const second = named(await reader.rows("Time"), "thread 1");
    assertShows(second.Computing, run.rank_times[0].threads[1].compute_seconds / run.profiled_seconds);
    const [region] = await reader.rows("Parallel regions");
    assertShows(region.Imbalance, run.parallel_regions[0].imbalance_seconds);
  },
};
