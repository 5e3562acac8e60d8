// Times each tool and feature through the page and the command line, on the "orders" file.

import { expect, type Page, test } from "@playwright/test";
import { chooseMenuItem, getButton, getSetting, showTab, waitUntilIdle } from "../tests/page/driver.ts";
import { runCommand, writeScenario } from "./command.ts";
import { measurePeer } from "./peers.ts";
import { computeMedian, formatMs, loadDataFile, measureTimeToChange } from "./timing.ts";
import { buildScenario, WORKLOADS, writeDataFile } from "./workload.ts";

const [ORDERS] = WORKLOADS;
const RECORD_COUNTS = [1_000, 1_000_000];
const expectWithLongTimeout = expect.configure({ timeout: 300_000 });

const buildStep = (tool: string, keys = ""): string => `tool = "${tool}"\nsource = "data"\ntable = "t"\n${keys}`;
const convertToStandardSql = (scenario: string): string =>
  scenario.replace("SET TABLE", "TABLE").replace(") UNIQUE PRIMARY INDEX (id)", ", PRIMARY KEY (id))");

const TOOLS = {
  "BTEQ upsert": buildScenario(
    ORDERS,
    buildStep("bteq", 'pack = 500\nstatement_independence = true\noperation = "upsert"'),
  ),
  "BTEQ script": buildScenario(
    ORDERS,
    `tool = "bteq"\nscript = '''.IMPORT VARTEXT ',' FILE=data.csv, SKIP=1\n.REPEAT * PACK 20\nUSING (${ORDERS.columns.map((name) => `${name} VARCHAR(20)`)})
INSERT INTO t VALUES (:id, TRIM(:ref), :customer, :item, :qty, :price, CAST(:shipped AS DATE FORMAT 'YYYY-MM-DD'));'''`,
  ),
  TPT: buildScenario(ORDERS, buildStep("tpt")),
  Warehouse: convertToStandardSql(
    buildScenario(ORDERS, buildStep("warehouse", 'commit_rate = 100\non_error = "skip"')),
  ),
  "Sybase ETL": convertToStandardSql(
    buildScenario(
      ORDERS,
      'tool = "sybase_etl"\ngroup = [{ project = [{ name = "p", continue_on_write_errors = true, components = [{ source = "data", table = "t" }] }] }]',
    ),
  ),
  gsql: convertToStandardSql(buildScenario(ORDERS, buildStep("gsql", "pack = 20"))),
  psql: convertToStandardSql(
    buildScenario(ORDERS, buildStep("psql", 'pack = 20\ncommit_rate = "end"\non_error_rollback = true')),
  ),
  pgloader: convertToStandardSql(buildScenario(ORDERS, buildStep("pgloader"))),
  "Spring Batch": convertToStandardSql(
    buildScenario(ORDERS, buildStep("spring_batch", "pack = 100\nskip_limit = 1000000")),
  ),
};

async function measureTime(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

function measureCommand(file: string, scenario: string, name: string, ...args: string[]): number {
  return runCommand([name, writeScenario(file, scenario), ...args]).elapsed;
}

/** Polls on every frame, since an assertion's own polling slows down to once a second. */
async function waitForSelector(page: Page, selector: string): Promise<void> {
  await page.waitForFunction((selector) => document.querySelector(selector), selector, { timeout: 300_000 });
}

async function exportFile(page: Page, item: RegExp): Promise<void> {
  await Promise.all([page.waitForEvent("download", { timeout: 300_000 }), chooseMenuItem(page, "Export", item)]);
}

for (const recordCount of RECORD_COUNTS) {
  test(`each tool, ${recordCount} records`, async ({ browser }) => {
    const file = writeDataFile(ORDERS, recordCount);
    for (const [name, scenario] of Object.entries(TOOLS)) {
      const [page, first] = await loadDataFile(browser, scenario, file);
      await page.close();
      console.log(
        `| ${name} | ${recordCount} | ${formatMs(first)} | ${formatMs(measureCommand(file, scenario, "validate"))} |`,
      );
    }
  });

  test(`each feature, ${recordCount} records`, async ({ browser }) => {
    const file = writeDataFile(ORDERS, recordCount);
    const scenario = buildScenario(ORDERS, buildStep("bteq", "pack = 20"));
    const [page] = await loadDataFile(browser, scenario, file);
    const reportFeatureTime = async (
      name: string,
      action: () => Promise<void>,
      subcommand?: string,
      ...args: string[]
    ) => {
      const pageTime = formatMs(await measureTime(action));
      const commandTime = subcommand ? formatMs(measureCommand(file, scenario, subcommand, ...args)) : "";
      console.log(`| ${name} | ${recordCount} | ${pageTime} | ${commandTime} |`);
    };
    await showTab(page, "Records");
    await reportFeatureTime("Search", async () => {
      await getSetting(page, "Search the records").fill("no such value");
      await waitForSelector(page, ".empty[role=status]");
    });
    await reportFeatureTime("Export the missing records", () => exportFile(page, /never arrived/), "export", "missing");
    await reportFeatureTime("Export the ledger", () => exportFile(page, /its fate/), "export", "ledger");
    await reportFeatureTime("Export the log", () => exportFile(page, /The log/), "export", "log");
    await showTab(page, "SQL");
    const sql = "SELECT item, sum(price) FROM t GROUP BY 1";
    await getSetting(page, "Query").fill(sql);
    await reportFeatureTime(
      "First query",
      () =>
        getButton(page, "Run the query")
          .click()
          .then(() => waitForSelector(page, ".answer table")),
      "query",
      sql,
    );
    await reportFeatureTime(
      "Link with synthetic data",
      () =>
        getButton(page, "Share")
          .click()
          .then(() => waitForSelector(page, ".carries")),
      "link",
    );
    await expectWithLongTimeout(page.getByRole("dialog")).toContainText("synthetic ones replace them");
    await page.close();
  });
}

test("a 20 by 20 sweep of 100,000 records", async ({ browser }) => {
  const file = writeDataFile(ORDERS, 100_000);
  const scenario = buildScenario(ORDERS);
  const times = { sweep: [] as number[], reload: [] as number[] };
  for (let round = 0; round < 5; round++) {
    const [page] = await loadDataFile(browser, scenario, file);
    await showTab(page, "What if…");
    await getSetting(page, "And").selectOption("Commit rate");
    await getSetting(page, "Values of Pack").fill("1..10000");
    await waitForSelector(page, ".outcome[aria-busy=false]");
    const widenSweep = () => getSetting(page, "Values of Commit rate").fill("1..1000");
    times.sweep.push(await measureTimeToChange(page, widenSweep, ".outcome", ".point", 400));
    await page.close();
    times.reload.push((await measurePeer(browser, "sqlJs", ORDERS, file)).reload ?? 0);
  }
  const elapsed = computeMedian(times.sweep);
  const reload = computeMedian(times.reload);
  const commandTime = measureCommand(
    file,
    scenario,
    "sweep",
    "--vary",
    "pack=1..10000",
    "--vary",
    "commit_rate=1..1000",
  );
  console.log(
    `| Sweep | 100000 | ${formatMs(elapsed)} | ${formatMs(commandTime)} | a cell is ${((400 * reload) / elapsed).toFixed(0)}× a sql.js reload`,
  );
});

test("a crash test of 10,000 records at pack 10", async ({ browser }) => {
  const file = writeDataFile(ORDERS, 10_000);
  const scenario = buildScenario(ORDERS, buildStep("bteq", "pack = 10"));
  const [page] = await loadDataFile(browser, scenario, file);
  await showTab(page, "What if…");
  await waitForSelector(page, ".outcome[aria-busy=false]");
  const elapsed = await measureTime(() =>
    getButton(page, "Crash test")
      .click()
      .then(() => waitForSelector(page, ".outcome[aria-busy=false] .finding")),
  );
  console.log(
    `| Crash test | 10000 | ${formatMs(elapsed)} | ${formatMs(measureCommand(file, scenario, "crash-test"))} |`,
  );
});

test("the main thread, while scrubbing, scrolling and clicking in 1,000,000 records", async ({ browser }) => {
  const [page] = await loadDataFile(browser, buildScenario(ORDERS), writeDataFile(ORDERS, 1_000_000));
  const samplesHandle = await page.evaluateHandle(() => {
    const samples = { tasks: [] as number[], frames: [] as number[] };
    new PerformanceObserver((list) => samples.tasks.push(...list.getEntries().map((task) => task.duration))).observe({
      type: "longtask",
    });
    const sampleFrame = (before: number): number =>
      requestAnimationFrame((now) => samples.frames.push(now - before) && sampleFrame(now));
    sampleFrame(performance.now());
    return samples;
  });
  for (let iteration = 1; iteration <= 20; iteration++) {
    await getSetting(page, "Moment").fill(String(iteration * 300));
    await waitUntilIdle(page);
    await page.locator(".list").evaluate((list, iteration) => list.scrollTo(0, iteration * 300_000), iteration);
    await page.locator(".cell").nth(iteration).click();
  }
  const { tasks, frames } = await samplesHandle.jsonValue();
  const lateFrameCount = frames.filter((frame) => frame > 20).length;
  console.log(
    `${tasks.length} tasks over 50 ms (longest ${formatMs(Math.max(0, ...tasks))}); ${lateFrameCount} of ${frames.length} frames late`,
  );
});
