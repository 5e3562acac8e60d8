// Measures time and memory at the limits of size. It needs 10 GB of disk, and Linux for the command's peak memory.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "@playwright/test";
import { writeScenario } from "./command.ts";
import { formatMs, loadDataFile, readPeakWasmMemory } from "./timing.ts";

const DIRECTORY = "target/bench/size";
const RECORDS_PER_WRITE = 100_000;
const BAD_RECORD_INTERVAL = 1_000;
const NOTE = "a".repeat(69);

/** An integer key in order is the cheapest to index, and a text key in no order the dearest. */
const KEYS = {
  "integer key": { type: "INTEGER", formatKey: (id: number) => String(id).padStart(9, "0") },
  "text key": {
    type: "VARCHAR(9)",
    formatKey: (id: number) => (Math.imul(id, 2654435761) >>> 0).toString(36).padStart(9, "_"),
  },
};

function buildScenario(keyType: string): string {
  return `format = 1
setup = "CREATE MULTISET TABLE t (id ${keyType} NOT NULL PRIMARY KEY, shipped DATE, price DECIMAL(9,2), note VARCHAR(80));"
source.data.file = "data.csv"
[[step]]
tool = "bteq"
source = "data"
table = "t"
pack = 500
statement_independence = true
`;
}

/** Each record has 100 bytes. In each `BAD_RECORD_INTERVAL`, one is a duplicate and one has a bad number. */
function writeLargeFile(recordCount: number, formatKey: (id: number) => string): string {
  mkdirSync(DIRECTORY, { recursive: true });
  const path = `${DIRECTORY}/data.csv`;
  const descriptor = openSync(path, "w");
  writeSync(descriptor, "id,shipped,price,note\n");
  for (let firstId = 1; firstId <= recordCount; firstId += RECORDS_PER_WRITE) {
    let lines = "";
    for (let id = firstId; id < firstId + RECORDS_PER_WRITE; id++)
      lines += `${formatKey(id % BAD_RECORD_INTERVAL === 2 ? id - 1 : id)},2026-01-31,${id % BAD_RECORD_INTERVAL === 0 ? "12345.x0" : "12345.50"},${NOTE}\n`;
    writeSync(descriptor, lines, null, "latin1");
  }
  closeSync(descriptor);
  return path;
}

function printRow(name: string, recordCount: number, elapsed: number, byteCount: number): void {
  const memory = `${Math.round(byteCount / 1e6)} MB (${(byteCount / recordCount).toFixed(0)} bytes a record)`;
  console.log(`| ${name} | ${recordCount.toLocaleString("en")} | ${formatMs(elapsed)} | ${memory} |`);
}

test.afterEach(() => rmSync(DIRECTORY, { recursive: true, force: true }));

for (const [name, { type, formatKey }] of Object.entries(KEYS)) {
  test(`size, the command, ${name}`, async () => {
    const recordCount = 100_000_000;
    const path = writeScenario(writeLargeFile(recordCount, formatKey), buildScenario(type));
    const start = performance.now();
    const child = spawn("target/release/dryload", ["validate", path, "--format", "json"]);
    let peakBytes = 0;
    const timer = setInterval(() => {
      const kilobytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1];
      peakBytes = Math.max(peakBytes, 1024 * Number(kilobytes ?? 0));
    }, 10);
    const [output] = await Promise.all([text(child.stdout), once(child, "exit").then(() => clearInterval(timer))]);
    printRow(`Command, ${name}`, recordCount, performance.now() - start, peakBytes);
    expect(JSON.parse(output).tables.t).toBe(recordCount - (2 * recordCount) / BAD_RECORD_INTERVAL);
  });

  test(`size, the page, ${name}`, async ({ browser }) => {
    const recordCount = 30_000_000;
    const [page, elapsed] = await loadDataFile(
      browser,
      buildScenario(type),
      writeLargeFile(recordCount, formatKey),
      false,
    );
    printRow(`Page, ${name}`, recordCount, elapsed, await readPeakWasmMemory(page));
    const storedCount = recordCount - (2 * recordCount) / BAD_RECORD_INTERVAL;
    await expect(page.locator(".truth .stored strong")).toHaveText(storedCount.toLocaleString("en"));
    await page.close();
  });
}
