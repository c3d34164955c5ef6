// Usage: node large_job.js FOLDER RANKS
// Writes the files of a made-up job with 64 ranks on a host. Rank 77 takes four times as long, and ranks 5 and 6 are missing.
import { mkdirSync, writeFileSync } from "node:fs";

const [folder, size] = [process.argv[2], Number(process.argv[3])];
mkdirSync(folder);
for (let number = 0; number < size; number++) {
  if (number === 5 || number === 6) continue;
  const host = Math.floor(number / 64);
  const noise = Math.sin(number) / 100;
  const seconds = (number === 77 ? 400 : 100) * (1 + noise + (host % 7 === 3 ? 0.05 : 0));
  const readings = Array.from({ length: 12 }, (_, event) => ({
    name: `EVENT_${event}`,
    value: Math.round(1e9 * (event === 7 ? 1 + (host % 3) : 1 + noise)),
    ...(event === 2
      ? { status: "estimated", coverage: 0.5, reason_code: "rotated" }
      : { status: "exact", coverage: 1 }),
  }));
  const rank = { number, size, job: "00c0ffee00c0ffee", cpus: String(number % 64) };
  const result = {
    format: 1,
    kind: "counts",
    subject: "./solver",
    host: `node${host}`,
    started: 1.7e9,
    seconds,
    rank,
    notes: [],
    readings,
  };
  writeFileSync(`${folder}/rank-${number}.json`, JSON.stringify(result));
}
