import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { expect, type Page, test } from "@playwright/test";
import {
  buildLinkFragment,
  chooseMenuItem,
  dropFile,
  expectAccessible,
  expectActualCounts,
  getButton,
  openPage,
  readScenario,
  showTab,
  waitUntilIdle,
} from "./driver.ts";

const WORKBOOK = readFileSync("tests/page/orders.xlsx");
const ORDERS_COLUMNS = "id INTEGER, customer VARCHAR(20), amount DECIMAL(9,2), day DATE";

/** A link to a COPY of `text` into a table with `columns`. */
function buildCopyFragment(columns: string, text = ""): string {
  return buildLinkFragment(`format = 1
setup = "CREATE TABLE t (${columns});"
[source.s]
text = ${JSON.stringify(text)}
[[step]]
tool = "psql"
method = "copy"
source = "s"
table = "t"
`);
}

function recordModuleRequests(page: Page): string[] {
  const moduleNames: string[] = [];
  page.on("request", (request) => moduleNames.push(...(request.url().match(/(charset|workbook|zones)(?=_bg)/g) ?? [])));
  return moduleNames;
}

async function expectWorkbookRows(page: Page): Promise<void> {
  await dropFile(page, "january", WORKBOOK);
  await expectActualCounts(page, "3", "0", "0");
  await showTab(page, "Tables");
  await expect(page.getByRole("tabpanel")).toContainText("1Müller, Anna1250.502025-01-31");
}

test("a dropped workbook is cleaned, by a module that only it fetches", async ({ page }) => {
  const moduleNames = recordModuleRequests(page);
  await openPage(page, buildCopyFragment(ORDERS_COLUMNS));
  await dropFile(page, "orders.csv.gz", gzipSync("id,customer,amount,day\n1,Lee,2.50,2025-01-31\n"));
  await expectActualCounts(page, "1", "0", "0");
  expect(moduleNames).toEqual([]);
  await expectWorkbookRows(page);
  expect(await readScenario(page)).toContain("clean = true");
  expect(moduleNames).toEqual(["workbook"]);
});

test("the single file has the modules", async ({ page }) => {
  const url = pathToFileURL(resolve("dist/dryload.html"));
  await page.goto(url + buildCopyFragment("day TIMESTAMPTZ", "day\n2025-01-31 12:00 Europe/Berlin\n"));
  await expectActualCounts(page, "1", "0", "0");
  await page.goto(url + buildCopyFragment(ORDERS_COLUMNS));
  await waitUntilIdle(page);
  await expectWorkbookRows(page);
});

test.describe("with a service worker", () => {
  test.use({ serviceWorkers: "allow" });

  test("a workbook is read offline", async ({ page, context }) => {
    await openPage(page, buildCopyFragment(ORDERS_COLUMNS));
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await context.setOffline(true);
    await expectWorkbookRows(page);
  });
});

test("a named time zone fetches the zone data, and a failed download rejects no record", async ({ page }) => {
  await page.route("**/zones_bg.wasm", (route) => route.abort(), { times: 1 });
  await openPage(page, buildCopyFragment("day TIMESTAMPTZ", "day\n2025-01-31 12:00 Europe/Berlin\n"));
  await expect(page.getByRole("alert")).toContainText("The time zone data could not be downloaded.");
  await dropFile(page, "days.csv", "day\n2025-07-31 12:00 Europe/Berlin\n");
  await expectActualCounts(page, "1", "0", "0");
  await showTab(page, "Tables");
  await expect(page.getByRole("tabpanel")).toContainText("2025-07-31 10:00:00");
});

test("a blank line is named, and one click or the cleaned file fixes it", async ({ page }) => {
  await openPage(page, buildCopyFragment("id INTEGER, qty INTEGER"));
  await dropFile(page, "orders.csv", "id,qty\n1,5\n2,6\n3,7\n\n");
  await expectActualCounts(page, "0", "1", "3");
  const findings = page.getByLabel("Found in the data");
  await expect(findings).toContainText("Line 5 is blank, and COPY takes it for a record.");
  await expectAccessible(page);
  const cleanedText = "id,qty\n1,5\n2,6\n3,7\n";
  for (const startDownload of [
    () => getButton(page, "Download the cleaned file").click(),
    () => chooseMenuItem(page, "Export", /The cleaned file/),
  ]) {
    const [download] = await Promise.all([page.waitForEvent("download"), startDownload()]);
    expect(download.suggestedFilename()).toBe("orders.cleaned.csv");
    expect(readFileSync(await download.path(), "utf8")).toBe(cleanedText);
  }
  await getButton(page, /^Clean the file.*3 stored/).click();
  await expectActualCounts(page, "3", "0", "0");
  await expect(findings).toBeHidden();
});

test("no fix of a finding is clipped at 360 px", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 720 });
  await openPage(page, buildCopyFragment("id INTEGER, qty INTEGER"));
  await dropFile(page, "orders.csv", "id,qty\n1,5\n2,6\n3,7\n\n");
  const findings = page.getByLabel("Found in the data");
  await expect(findings.getByRole("button", { name: "Download the cleaned file" })).toBeVisible();
  const overflow = await findings.evaluate((list) => [
    list.scrollWidth - list.clientWidth,
    list.scrollHeight - list.clientHeight,
  ]);
  expect(overflow).toEqual([0, 0]);
});

test("a European spreadsheet gets a table that takes its values", async ({ page }) => {
  const moduleNames = recordModuleRequests(page);
  await openPage(page, buildCopyFragment(ORDERS_COLUMNS));
  const lines = [
    "Umsatzliste 2025;;;",
    "Kunde;Datum;Menge;Betrag",
    "Müller;31.01.2025;1.250;7,50",
    ";;;",
    "Summe;;;7,50",
  ];
  await dropFile(page, "umsatz.csv", Buffer.from(lines.join("\r\n"), "latin1"));
  await page
    .getByRole("alert")
    .getByRole("button", { name: /Propose a table/ })
    .click();
  await expectActualCounts(page, "1", "0", "0");
  await showTab(page, "Tables");
  await expect(page.getByRole("tabpanel")).toContainText("Müller2025-01-3112507.50");
  expect(moduleNames).toEqual(["charset"]);
});
