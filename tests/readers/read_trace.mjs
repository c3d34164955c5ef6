// Usage: node read_trace.mjs NODE_MODULES TRACE NAME
// Loads a trace with the engine of Chrome's DevTools. For each track it prints the process, the track, the number of
// slices, the first one's start in microseconds, how many have the argument NAME, and the sum of those.
import { pathToFileURL } from "node:url";

const [modules, file, name] = process.argv.slice(2);
const { analyzeTrace } = await import(pathToFileURL(`${modules}/@paulirish/trace_engine/analyze-trace.mjs`));
const { Meta, Renderer } = (await analyzeTrace(file)).parsedTrace.data;
for (const [pid, { threads }] of Renderer.processes) {
  for (const { name: track, entries } of threads.values()) {
    const values = entries.filter((slice) => name in slice.args).map((slice) => slice.args[name]);
    const sum = values.reduce((all, value) => all + value, 0);
    console.log([Meta.processNames.get(pid).args.name, track, entries.length, entries[0]?.ts, values.length, sum].join(","));
  }
}
