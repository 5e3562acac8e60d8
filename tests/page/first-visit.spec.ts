import { expect, test } from "@playwright/test";
import {
  chooseMenuItem,
  dropFile,
  expectAccessible,
  expectActualCounts,
  expectReportedCounts,
  getButton,
  getSetting,
  openPage,
  openSection,
} from "./driver.ts";

test("opens on the manual's example, and each setting shows its result", async ({ page }) => {
  await openPage(page);
  await expectReportedCounts(page, "0", "5");
  await expectActualCounts(page, "0", "3", "2");
  await getButton(page, /Turn independence on/).click();
  await expectReportedCounts(page, "2", "3");
  await expect(page.getByRole("region", { name: "Log" })).toContainText("Resubmitting last request");
  await getButton(page, "Never").click();
  await getSetting(page, "Pack").fill("1");
  await expectActualCounts(page, "1", "3", "1");
  await expectReportedCounts(page, "2", "3");
});

test("a selected record is explained, is highlighted in every view, and can be corrupted and mended", async ({
  page,
}) => {
  await openPage(page);
  await getButton(page, /^Record 4/).click();
  await expect(page.locator(".why")).toHaveText(
    "Record 4 was good. It shared request 1 with record 3, which has one field too few.",
  );
  await expect(page.locator(".log-line.lit")).toContainText("Rejected Import Record# 4");
  await chooseMenuItem(page, "Break it", "Bad number");
  await expectActualCounts(page, "0", "4", "1");
  await getButton(page, "Mend it").click();
  await expectActualCounts(page, "0", "3", "2");
  await getSetting(page, "Statement independence").check();
  await page.getByRole("tab", { name: "Tables" }).click();
  await expect(page.locator(".row.lit")).toContainText("cog");
  await page.getByRole("tab", { name: "Records" }).click();
  await expect(page.locator(".row.lit")).toContainText("Record 4 was stored by request 3.");
});

test("an invalid edit retains the last result and reports its line", async ({ page }) => {
  await openPage(page);
  await openSection(page, "Table");
  await getSetting(page, "SQL that sets up the tables").fill("CREATE TABLE orders (\n  id INTEGR\n);");
  await expect(page.getByRole("alert")).toContainText("setup, line 2, column 6: Expected a data type");
  await expect(page.locator(".editor mark")).toHaveText("2");
  await expect(page.locator("main")).toHaveClass("outdated");
  await expectActualCounts(page, "0", "3", "2");
  await getButton(page, "Undo").click();
  await expect(page.locator("main")).not.toHaveClass("outdated");
  await getButton(page, "Redo").click();
  await expect(page.getByRole("alert")).toBeVisible();
});

test("records are generated with an error rate", async ({ page }) => {
  await openPage(page);
  await openSection(page, "Data");
  await getButton(page, "Generated").click();
  await getSetting(page, "Records").fill("2000");
  await getSetting(page, "Error rate, %").fill("1.5");
  await getSetting(page, "Statement independence").check();
  await expectActualCounts(page, "1,970", "30", "0");
});

test("a dropped file is loaded into a pasted table, and its text stays text", async ({ page }) => {
  await openPage(page);
  await openSection(page, "Table");
  await getSetting(page, "SQL that sets up the tables").fill("CREATE TABLE notes (n INTEGER, body VARCHAR(40));");
  await dropFile(page, "notes.txt", "1;<img src=x>\r\n\\N;b\r\n3;c\r\n");
  await getButton(page, "Take fields by position").click();
  await expectActualCounts(page, "0", "1", "2");
  await expect(getButton(page, /^Record 1/)).toContainText("<img src=x>");
  await expect(page.locator("main img")).toHaveCount(0);
});

test("the record grid is operable by keyboard", async ({ page }) => {
  await openPage(page);
  await getButton(page, /^Record 1/).focus();
  await page.keyboard.press("ArrowRight");
  await expect(page.locator(".why")).toContainText("Record 2 was good");
  await page.keyboard.press("Escape");
  await expect(page.locator(".why")).toBeHidden();
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 360],
] as const) {
  test(`axe reports no violation, and nothing overflows, ${colorScheme} at ${width} px`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 720 });
    await openPage(page, "#example=position&record=3");
    for (const title of ["More settings", "Table", "Data"]) await openSection(page, title);
    for (const tab of await page.getByRole("tab").all()) {
      await tab.click();
      await expect(page.getByRole("tabpanel")).not.toBeEmpty();
      await expectAccessible(page);
    }
  });
}
