// Measures the command beside native DuckDB, and its analyses against one run.

import { availableParallelism } from "node:os";
import { expect, test } from "@playwright/test";
import { runCommand, writeScenario } from "./command.ts";
import { buildDuckDbQuery } from "./peers.ts";
import { computeMedian, formatMs } from "./timing.ts";
import { buildScenario, WORKLOADS, type Workload, writeDataFile } from "./workload.ts";

const ROUND_COUNT = 5;
const RECORD_COUNT = 1_000_000;
/** It is installed only for the benchmark, so the type checker must not resolve it. */
const DUCKDB_MODULE = "@duckdb/node-api";

/** Times the query alone, whereas the command is timed with its start. */
async function measureDuckDb(workload: Workload, file: string): Promise<{ elapsed: number; rows: number }> {
  const { DuckDBInstance } = await import(DUCKDB_MODULE);
  const instance = await DuckDBInstance.create(":memory:", { threads: String(availableParallelism()) });
  const connection = await instance.connect();
  const start = performance.now();
  const result = await connection.runAndReadAll(buildDuckDbQuery(workload.count, file));
  const elapsed = performance.now() - start;
  instance.closeSync();
  return { elapsed, rows: Number(result.getRows()[0][0]) };
}

for (const workload of WORKLOADS) {
  test(`the command, ${workload.name}`, async () => {
    const file = writeDataFile(workload, RECORD_COUNT);
    const path = writeScenario(file, buildScenario(workload));
    const times = { run: [] as number[], duckdb: [] as number[] };
    for (let round = 0; round < ROUND_COUNT; round++) {
      const ours = runCommand(["validate", path, "--format", "json"], true);
      const duckdb = await measureDuckDb(workload, file);
      expect(duckdb.rows).toBe(JSON.parse(ours.output).tables.t);
      times.run.push(ours.elapsed);
      times.duckdb.push(duckdb.elapsed);
    }
    const run = computeMedian(times.run);
    const formatRatio = (time: number): string => `${formatMs(time)} (${(time / run).toFixed(1)}×)`;
    const cells = [
      workload.name,
      formatMs(run),
      formatRatio(computeMedian(times.duckdb)),
      formatRatio(runCommand(["crash-test", path]).elapsed),
      formatRatio(runCommand(["best", path]).elapsed),
    ];
    console.log(`| ${cells.join(" | ")} |`);
  });
}

/** The file's only defects are bad numbers, which COPY skips and LOAD DATA LOCAL stores as 0. */
test("the command, LOAD DATA beside COPY", () => {
  const workload = WORKLOADS[1];
  const file = writeDataFile(workload, RECORD_COUNT);
  const steps = { COPY: 'tool = "psql"\nmethod = "copy"\non_error = "ignore"', "LOAD DATA": 'tool = "mysql"' };
  for (const [name, keys] of Object.entries(steps)) {
    const path = writeScenario(file, buildScenario(workload, `${keys}\nsource = "data"\ntable = "t"`));
    const runs = Array.from({ length: ROUND_COUNT }, () => runCommand(["validate", path, "--format", "json"], true));
    expect(JSON.parse(runs[0].output).tables.t).toBeGreaterThan(0.98 * RECORD_COUNT);
    console.log(`| ${name}, ${workload.name} | ${formatMs(computeMedian(runs.map((run) => run.elapsed)))} |`);
  }
});
