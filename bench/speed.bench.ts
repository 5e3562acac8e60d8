// Measures the real page beside its peers, on the same bytes in the same browser.

import { cpus } from "node:os";
import { type Browser, expect, test } from "@playwright/test";
import { getSetting } from "../tests/page/driver.ts";
import { measurePeer, type PeerResult } from "./peers.ts";
import { computeMedian, formatMs, loadDataFile, measureTimeToCounts, readPeakWasmMemory } from "./timing.ts";
import { buildScenario, WORKLOADS, type Workload, writeDataFile } from "./workload.ts";

const ROUND_COUNT = 5;
const PACKS = [1, 10, 100, 1000];

async function measureDryload(browser: Browser, workload: Workload, file: string) {
  const [page, first] = await loadDataFile(browser, buildScenario(workload), file);
  const rows = Number((await page.locator(".truth .stored strong").innerText()).replaceAll(",", ""));
  const changes: number[] = [];
  for (const pack of PACKS)
    changes.push(await measureTimeToCounts(page, () => getSetting(page, "Pack").fill(String(pack))));
  const memory = await readPeakWasmMemory(page);
  await page.close();
  return { first, changes, rows, memory };
}

for (const recordCount of [1_000, 100_000, 1_000_000]) {
  for (const workload of WORKLOADS) {
    test(`${workload.name}, ${recordCount} records`, async ({ browser }) => {
      const file = writeDataFile(workload, recordCount);
      const rounds: { ours: Awaited<ReturnType<typeof measureDryload>>; duckdb: PeerResult }[] = [];
      const sqlJsRounds: PeerResult[] = [];
      for (let round = 0; round < ROUND_COUNT; round++) {
        const ours = await measureDryload(browser, workload, file);
        rounds.push({ ours, duckdb: await measurePeer(browser, "duckdb", workload, file) });
        // A round of sql.js takes as long as ten of the others.
        if (round % 2 === 0) sqlJsRounds.push(await measurePeer(browser, "sqlJs", workload, file));
      }
      const pglite = await measurePeer(browser, "pglite", workload, file);
      const results = [pglite, ...sqlJsRounds, ...rounds.flatMap(({ ours, duckdb }) => [ours, duckdb])];
      expect(new Set(results.map(({ rows }) => rows))).toEqual(new Set([pglite.rows]));
      const computeRoundMedian = (getValue: (round: (typeof rounds)[0]) => number): number =>
        computeMedian(rounds.map(getValue));
      const first = computeRoundMedian(({ ours }) => ours.first);
      const reload = computeMedian(sqlJsRounds.map(({ reload }) => reload ?? 0));
      const formatComparison = (peer: number): string => `${formatMs(peer)} (${(peer / first).toFixed(1)}×)`;
      const changes = PACKS.map((_, index) => computeRoundMedian(({ ours }) => ours.changes[index]));

      const slowest = Math.max(...changes);
      const cells = [
        `${workload.name}, ${recordCount.toLocaleString("en")}`,
        formatMs(first),
        formatComparison(computeMedian(sqlJsRounds.map(({ first }) => first))),
        formatComparison(computeRoundMedian(({ duckdb }) => duckdb.first)),
        formatComparison(pglite.first),
        `${Math.round(Math.min(...changes))} to ${formatMs(slowest)}`,
        `${formatMs(reload)} (${(reload / slowest).toFixed(reload < 10 * slowest ? 1 : 0)}×)`,
        `${(computeRoundMedian(({ ours }) => ours.memory) / 1e6).toFixed(0)} MB`,
      ];
      console.log(`| ${cells.join(" | ")} |`);
    });
  }
}

test("the machine", async ({ browser }) => {
  console.log(`${cpus().length} × ${cpus()[0].model}, Chromium ${browser.version()}`);
});
