// The counts agree everywhere, and each claim holds when it is followed.

import { readFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import {
  chooseMenuItem,
  dropFile,
  dropFiles,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  openSection,
  showTab,
  waitUntilIdle,
} from "./driver";

const TABLE = "CREATE MULTISET TABLE emp (id INTEGER NOT NULL, pay INTEGER);";
const RECORDS = Array.from({ length: 300 }, (_, index) => `${index + 1},${index % 150 === 7 ? "x" : 5}\r\n`).join("");

async function exportAndDrop(page: Page, item: RegExp, edit = (text: string) => text): Promise<void> {
  const pending = page.waitForEvent("download");
  await chooseMenuItem(page, "Export", item);
  const download = await pending;
  await dropFile(page, download.suggestedFilename(), edit(readFileSync(await download.path(), "utf8")));
}

test("exported records that are dropped again count as the same records", async ({ page }) => {
  await openPage(page);
  await dropFiles(page, { "emp.sql": TABLE, "emp.csv": `id,pay\r\n${RECORDS}` });
  await openSection(page, "Steps");
  await getSetting(page, "Pack").first().fill("100");
  await expectActualCounts(page, "100", "2", "198");
  await exportAndDrop(page, /Good records that never arrived/);
  await expectActualCounts(page, "298", "2", "0");
  await getButton(page, "Export").click();
  await expect(page.getByRole("menuitem", { name: /Bad records/ })).toHaveCount(1);
  await expect(page.getByRole("menuitem", { name: /never arrived/ })).toHaveCount(0);
  await page.keyboard.press("Escape");
  await exportAndDrop(page, /Bad records/, (text) => text.replaceAll("x", "5"));
  await expectActualCounts(page, "300", "0", "0");
  await expect(page.locator(".finding")).toContainText("the tables hold 300 of 300 records");
});

test("a script's DELETE is not repeated for the exported records", async ({ page }) => {
  const script = `.LOGON tdp/etl\nDELETE FROM emp;\n.IMPORT VARTEXT ',' FILE=EMP.TXT\n.REPEAT * PACK 100
USING (id VARCHAR(9), pay VARCHAR(9)) INSERT INTO emp VALUES (:id, :pay);\n.QUIT\n`;
  await openPage(page);
  await dropFiles(page, { "emp.sql": TABLE, "load.bteq": script, "emp.txt": RECORDS });
  await expectActualCounts(page, "100", "2", "198");
  await exportAndDrop(page, /Good records that never arrived/);
  await expectActualCounts(page, "298", "2", "0");
  await expect(page.locator(".table-list").getByTitle("Show these rows")).toHaveText("298");
});

test("the headline and Records show the same four figures", async ({ page }) => {
  await openPage(page, "#example=kill");
  await expect(page.locator(".truth .figures")).toHaveText("15 stored0 bad10 good but lost15 not sent");
  await showTab(page, "Records");
  await expect(page.getByLabel("Fate")).toHaveText("All15 stored10 good but lost15 not sent");
});

test("the crash test gives the same verdict after its worst point is opened and reloaded", async ({ page }) => {
  await openPage(page, "#example=commit-rate&tab=what-if&if=crash");
  const verdict = page.locator(".what-if .finding p");
  await expect(page.locator(".what-if .outcome")).toHaveAttribute("aria-busy", "false");
  const expected = await verdict.innerText();
  expect(expected).toContain("Unsafe at");
  await getButton(page, "Open the worst point").click();
  await expect(page).toHaveURL(/#s=/);
  await page.reload();
  await waitUntilIdle(page);
  await expect(verdict).toHaveText(expected);
});

test("the crash test of a scenario with a rerun interrupts the load", async ({ page }) => {
  await openPage(page, "#example=rerun-with-a-key&tab=what-if&if=crash");
  await expect(page.locator(".what-if .finding")).toContainText("own rerun leaves up to 5 rows missing");
});

test("a stored sweep over error_rate opens in percent", async ({ page }) => {
  await openPage(page, "#example=commit-rate&tab=what-if&x=error_rate%3D0%2C0.001%2C0.1");
  await expect(getSetting(page, "Values of Error rate, %")).toHaveValue("0,0.1,10");
});
