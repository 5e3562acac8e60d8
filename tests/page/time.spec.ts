import { expect, test } from "@playwright/test";
import {
  chooseMenuItem,
  expectActualCounts,
  expectReportedCounts,
  getButton,
  getSetting,
  openPage,
  readSharedLink,
} from "./driver.ts";

test("inject a kill, scrub back, add a rerun and reopen the link", async ({ page, browser }) => {
  await openPage(page, "#example=no-commit");
  await getButton(page, "At the end").click();
  await expectActualCounts(page, "20", "0", "0");
  await chooseMenuItem(page, /^Request 2/, "Kill here");
  await expectActualCounts(page, "0", "0", "10");
  await expect(page.locator(".truth .figures")).toContainText("10 not sent");
  await expect(page.locator(".says")).toContainText("exit code 137");

  await page.getByRole("tab", { name: "Tables" }).click();
  await getButton(page, "Step back").click();
  await expect(page.locator(".truth")).toContainText("10 uncommitted");
  await expect(page.locator(".row.provisional")).toHaveCount(10);
  await page.keyboard.press("PageUp");
  await expect(page.locator(".moment")).toHaveText("Request 1 of 2");
  await expect(page.locator(".row.provisional")).toHaveCount(5);
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("PageDown");
  await expect(page.locator(".row.provisional")).toHaveCount(0);

  await chooseMenuItem(page, "Then…", "Resume after record 10");
  await expectReportedCounts(page, "10", "0");
  await expectActualCounts(page, "10", "0", "10");
  await getSetting(page, "Moment").fill("3");
  await expect(page.locator(".moment")).toHaveText("Step 1 · Request 2 of 2");

  const recipientPage = await browser.newPage();
  await recipientPage.goto(await readSharedLink(page));
  await expect(recipientPage.locator(".moment")).toHaveText("Step 1 · Request 2 of 2");
  await expect(recipientPage.locator(".badge.fault")).toHaveText("Kill");
  await getButton(recipientPage, "Go to the end").click();
  await expectActualCounts(recipientPage, "10", "0", "10");
});

test("play runs to the end and stops", async ({ page }) => {
  await openPage(page, "#example=deadlock-in-bt");
  await getSetting(page, "Speed").selectOption("5");
  await getButton(page, "Play").click();
  await expect(getButton(page, "Pause")).toBeVisible();
  await expect(getButton(page, "Play")).toBeVisible();
  await expect(page.locator(".moment")).toHaveText("The end");
});

test("a deadlock and a lost reply are added to a request and removed", async ({ page }) => {
  await openPage(page, "#example=lost-reply");
  await chooseMenuItem(page, /^Requests 2–3/, "Remove: Lost reply");
  await expect(page.locator(".finding")).toContainText("Every record was stored, exactly once.");
  await chooseMenuItem(page, /^Request 1/, "Lose this reply");
  await expect(page.locator(".truth")).toContainText("5 extra copies");
  await chooseMenuItem(page, /^Request 5/, "Deadlock here");
  await expect(page.locator(".says")).toContainText("2 retries");
});

test("changing the tool retains the data and lists the removed settings", async ({ page }) => {
  await openPage(page);
  await getSetting(page, "Tool").selectOption("gsql");
  await expect(page.getByRole("alert")).toContainText("The SET table became one with a UNIQUE constraint");
  await expect(getSetting(page, "Pack")).toHaveValue("5");
  await expect(page.locator(".says")).toContainText("gsql reports");
  await expectActualCounts(page, "0", "3", "2");
  await chooseMenuItem(page, /^Request 1/, "Transient error here");
  await expect(page.locator(".says")).toContainText("1 retry · 10 s of waiting");
});

test("the message file and the locks are drawn", async ({ page }) => {
  await openPage(page, "#example=message-file");
  await expect(page.locator(".queue")).toContainText("19 stored · 5 in neither");
  await chooseMenuItem(page, "Examples", "Fewer waits, more locks");
  await getSetting(page, "COMMITRATE").fill("25");
  await expect(page.locator(".chart:not(.queue)")).toContainText("25 at the peak10 log-write waits");
});
