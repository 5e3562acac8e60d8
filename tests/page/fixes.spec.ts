import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, type Page, test } from "@playwright/test";
import { dropFiles, expectAccessible, getButton, openPage } from "./driver.ts";
import { SHOP_JOB } from "./sample-jobs.ts";

const FASTLOAD_JOB = {
  "parts.fl": `.LOGON tdp/etl,hunter2;
CREATE TABLE parts (id INTEGER NOT NULL, name VARCHAR(4)) UNIQUE PRIMARY INDEX (id);
SET RECORD VARTEXT "|";
DEFINE id (VARCHAR(9)), name (VARCHAR(4)) FILE = /landing/parts.txt;
BEGIN LOADING parts ERRORFILES parts_e1, parts_e2;
INSERT INTO parts VALUES (:id, :name);
END LOADING;
LOGOFF;
`,
  "parts.txt": "1|nut\n2|washer\nx|pin\n3|cog\n",
};

async function openFixes(page: Page, files: Record<string, string>) {
  await openPage(page);
  await dropFiles(page, files);
  await getButton(page, "Download the fixes").click();
  return page.getByRole("dialog", { name: "The fixes" });
}

/** Saves the archive, and asserts that the command writes the same bytes for `files`. */
async function saveArchive(page: Page, files: Record<string, string>): Promise<Buffer> {
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, "Save fixes.zip").click()]);
  const archive = readFileSync(await download.path());
  const directory = test.info().outputPath("job");
  mkdirSync(directory, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  const expected = execFileSync(resolve("target/debug/dryload"), ["export", directory, "fixes"]);
  expect(archive.toString("latin1")).toBe(expected.toString("latin1"));
  return archive;
}

test("a psql job goes from a drop to the same archive as the command's", async ({ page }) => {
  const files = { ...SHOP_JOB, "orders.csv": `${SHOP_JOB["orders.csv"]}1201,1,2026-02-30\n` };
  const dialog = await openFixes(page, files);
  await expect(dialog).toContainText("With these fixes the load passes. 1 record is set aside, and not loaded.");
  await expect(dialog.getByRole("row", { name: "With the fixes" })).toContainText("1,920 stored, 0 bad");
  await expect(dialog.locator("ins")).toHaveText(/sku varchar\(14\) NOT NULL/);
  await dialog.getByText("ALTER statements").click();
  await expect(dialog.getByText('ALTER COLUMN "sku" TYPE VARCHAR(14);')).toBeVisible();
  await expectAccessible(page);
  expect((await saveArchive(page, files)).includes("rejects/orders.rejects.csv")).toBe(true);
  await page.keyboard.press("Escape");
  await expect(getButton(page, "Download the fixes")).toBeFocused();
});

test("a FastLoad job's archive has its widened script, and no password", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 720 });
  await page.emulateMedia({ colorScheme: "dark" });
  const dialog = await openFixes(page, FASTLOAD_JOB);
  await expect(dialog.getByRole("row", { name: "With the fixes" })).toContainText("Pass3 stored, 0 bad");
  await expect(dialog.locator("ins")).toHaveText([/name VARCHAR\(6\)\)/, /name \(VARCHAR\(6\)\)/]);
  await expectAccessible(page);
  expect((await saveArchive(page, FASTLOAD_JOB)).includes("hunter2")).toBe(false);
});

test("a job that its fixes do not rescue says so", async ({ page }) => {
  const script = "CREATE TABLE t (name varchar(1));\n\\copy t FROM t.csv\nDELETE FROM missing;\n";
  const dialog = await openFixes(page, { "load.sql": script, "t.csv": "ab\n" });
  await expect(dialog).toContainText("With these fixes the load still fails.");
  await expect(dialog).toContainText('relation "missing" does not exist');
});
