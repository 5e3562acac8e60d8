import { expect, type Page, test } from "@playwright/test";
import {
  dropFile,
  expectAccessible,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  readSharedLink,
} from "./driver.ts";

function getComponentStatuses(page: Page) {
  return page.locator(".component b");
}

test("a killed bulk load is recovered by the buttons alone", async ({ page }) => {
  await openPage(page, "#example=bulk-killed");
  await expect(page.locator(".flow")).toContainText("Application lock");
  await getButton(page, /^orders_WT/).click();
  await expect(page.getByRole("table", { name: "Rows of orders_WT" })).toBeVisible();
  await getButton(page, "Release").click();
  await expect(page.locator(".says")).toContainText("Failed");
  await getButton(page, "Fresh job").click();
  await expect(page.locator(".says")).toContainText("exit code 12");
  await expect(page.locator(".choices")).toContainText("Restart (recommended)");
  await getButton(page, "Restart").click();
  await expectActualCounts(page, "100", "0", "0");
  await expect(page.locator(".finding")).toContainText("the tables hold 100 of 100 records");
  await expect(page.locator(".flow")).toContainText("No lock");
});

test("the article's recovery procedure is shown to lose rows", async ({ page }) => {
  await openPage(page, "#example=bulk-killed");
  await getButton(page, "Release, drop all and rerun").hover();
  await expect(page.locator(".choices")).toContainText("40 extra copies");
  await getButton(page, "Release, drop all and rerun").click();
  await expect(page.locator(".truth")).toContainText("40 extra copies");
});

test("a simulated project is rolled back by hand, and the link encodes that", async ({ page, browser }) => {
  await openPage(page, "#example=etl-simulation");
  await expect(getComponentStatuses(page)).toHaveText(["pending", "not run", "not run"]);
  await getButton(page, "Commit").click();
  await getButton(page, "Step").click();
  await expect(page.locator(".truth")).toContainText("6 uncommitted");
  await getButton(page, "Roll back").click();
  await expect(getComponentStatuses(page)).toHaveText(["committed", "undone", "not run"]);
  const recipientPage = await browser.newPage();
  await recipientPage.goto(await readSharedLink(page));
  await expect(getComponentStatuses(recipientPage)).toHaveText(["committed", "undone", "not run"]);
  await expectActualCounts(recipientPage, "6", "0", "6");
});

test("a job is edited in its diagram, and rebuilt by the wizard", async ({ page }) => {
  await openPage(page, "#example=etl-all-or-nothing");
  await expect(getComponentStatuses(page)).toHaveText(["undone", "undone", "failed"]);
  await getButton(page, "Multi-Project 1").click();
  await getSetting(page, "Commit intermediate work").check();
  await expect(getComponentStatuses(page)).toHaveText(["committed", "committed", "failed"]);
  await getButton(page, "Add a group").click();
  await expect(getComponentStatuses(page)).toHaveText(["committed", "committed", "failed", "not run"]);
  await getButton(page, "Remove").click();
  await getButton(page, "Migration wizard…").click();
  await page.getByRole("checkbox", { name: "products" }).uncheck();
  await getButton(page, "Each project").click();
  await getButton(page, "Build the job").click();
  await expect(getComponentStatuses(page)).toHaveText(["committed", "failed"]);
});

for (const example of ["bulk-killed", "etl-simulation", "message-file"]) {
  test(`axe reports no violation in ${example}, and nothing overflows at 360 px`, async ({ page }) => {
    await page.setViewportSize({ width: 360, height: 720 });
    await openPage(page, `#example=${example}`);
    await page.locator(".choices, .chart").first().waitFor();
    await expectAccessible(page);
  });
}

test("a dropped script requests its file, and its password is never stored", async ({ page }) => {
  await openPage(page);
  const script = `.LOGON td/me,hunter2
CREATE TABLE stock (id INTEGER NOT NULL PRIMARY KEY, qty INTEGER);
.IMPORT VARTEXT '|' FILE=/data/in/stock.txt
.REPEAT * PACK 2
USING (id VARCHAR(9), qty VARCHAR(9)) INSERT INTO stock VALUES (:id, :qty);
.QUIT`;
  await dropFile(page, "load.bteq", script);
  await expect(page.locator(".finding")).toContainText("stock.txt");
  await dropFile(page, "stock.txt", "1|1\n2|2\n2|3\n4|4\n");
  await expectActualCounts(page, "2", "1", "1");
  const persistedText = await page.evaluate(() =>
    JSON.stringify([localStorage, document.querySelector("textarea")?.value]),
  );
  expect(persistedText).toContain(".LOGON td/me,");
  expect(persistedText + (await page.content())).not.toContain("hunter2");
});
