import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, type Page, test } from "@playwright/test";
import {
  buildLinkFragment,
  chooseDatabase,
  chooseMenuItem,
  decodeScenario,
  dropFile,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  openSection,
  readSharedLink,
  runDryload,
  showTab,
} from "./driver.ts";

test("the URL follows an example's settings, and opens elsewhere and on the command line", async ({
  page,
  browser,
}) => {
  await openPage(page);
  await getSetting(page, "Pack").fill("1");
  await expect(page).toHaveURL(/#s=1\./);
  const recipientPage = await browser.newPage();
  await recipientPage.goto(page.url());
  await expectActualCounts(recipientPage, "2", "3", "0");
  expect(JSON.parse(runDryload("run", page.url(), "--json")).tables).toEqual({ orders: 3 });
});

test("typed data stays out of the URL until it is shared, and survives a reload", async ({ page, browser }) => {
  await openPage(page);
  await openSection(page, "Data");
  await getSetting(page, "Records of orders").fill("id|item\n7|secret\n");
  await expect(page).toHaveURL(/#private=\w+$/);
  await getSetting(page, "Pack").fill("2");
  await page.reload();
  await expectActualCounts(page, "1", "0", "0");
  await expect(getSetting(page, "Pack")).toHaveValue("2");
  await expect(page).toHaveURL(/#private=/);

  const recipientPage = await browser.newPage();
  await recipientPage.goto(page.url());
  await expect(recipientPage.getByRole("alert")).toContainText("This address is private");

  await getButton(page, "Share").click();
  await expect(page.getByRole("dialog")).toContainText("None of the real records");
  expect(decodeScenario(await getSetting(page, "Link").inputValue())).not.toContain("secret");
  await getSetting(page, "Include my real data").check();
  await expect(page.getByRole("dialog")).toContainText("All the data of orders, 2 lines.");
  await getButton(page, "Copy link").click();
  await expect(page).toHaveURL(/#s=1\./);
  expect(decodeScenario(page.url())).toContain("secret");
  expect(decodeScenario(page.url())).toContain('delimiter = "|"');
});

test("a dropped file is requested by name after a reload", async ({ page }) => {
  await openPage(page);
  await dropFile(page, "night.csv", "id,item\n7,secret\n8,nut\n");
  await chooseDatabase(page, "Teradata");
  await expectActualCounts(page, "2", "0", "0");
  expect(decodeScenario(await readSharedLink(page))).not.toContain("secret");
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("It reads night.csv");
  await dropFile(page, "night.csv", "id,item\n7,secret\n");
  await expectActualCounts(page, "1", "0", "0");
});

test("a truncated link gets a clear message, and a pasted link opens", async ({ page }) => {
  const link = runDryload("link", "crates/scenario/scenarios/position.toml", "--base", "").trim();
  await openPage(page, link.slice(0, -9));
  await expect(page.getByRole("alert")).toContainText("This link is cut off or damaged.");
  await openPage(page, link);
  await expectActualCounts(page, "0", "5", "95");
});

test("an oversized link is rejected, and does not fill the page", async ({ page }) => {
  const defects = '{ kind = "null", records = [3] },'.repeat(50_000);
  await openPage(page, buildLinkFragment(`format = 1\n[source.s]\ntext = "a"\ndefects = [${defects}]`));
  await expect(page.getByRole("alert")).toContainText("at most 1,000 entries");
  await expect(page.getByRole("region", { name: "Scenario", exact: true })).toContainText("too many parts");
  expect(await page.locator("*").count()).toBeLessThan(1_000);
});

test("the content security policy blocks other origins for the page and the worker", async ({ page }) => {
  let requestCount = 0;
  const otherServer = createServer((_, response) => {
    requestCount++;
    response.writeHead(200, { "Access-Control-Allow-Origin": "*" }).end();
  });
  await new Promise<void>((listening) => otherServer.listen(0, "127.0.0.1", listening));
  const url = `http://127.0.0.1:${(otherServer.address() as AddressInfo).port}/`;
  const tryFetch = (target: string): Promise<string> =>
    fetch(target).then(
      () => "reached",
      () => "blocked",
    );
  await openPage(page);
  expect([await page.evaluate(tryFetch, url), await page.workers()[0].evaluate(tryFetch, url), requestCount]).toEqual([
    "blocked",
    "blocked",
    0,
  ]);
  // The same call gets through from a page without the policy.
  await page.goto("../bench/peer.html");
  expect(await page.evaluate(tryFetch, url)).toBe("reached");
  otherServer.close();
});

test("each typed scenario has its own URL, and Back returns to it", async ({ page }) => {
  await openPage(page);
  await openSection(page, "Data");
  await getSetting(page, "Records of orders").fill("id|item\n7|first\n");
  await expect(page).toHaveURL(/#private=/);
  const firstUrl = page.url();
  await chooseMenuItem(page, "Examples", "Every constraint");
  await getSetting(page, "Records of orders").fill("id,ref\n1,second\n");
  await expect(page).toHaveURL((url) => url.hash.startsWith("#private=") && url.href !== firstUrl);
  await page.reload();
  await page.goBack();
  await expect(page).toHaveURL(firstUrl);
  await expect(getButton(page, /^Record 1/)).toContainText("7|first");
});

/** The contents of both storages and of the address bar. */
async function readPersistedText(page: Page): Promise<string> {
  const storage = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  return storage + (page.url().includes("#s=1.") ? decodeScenario(page.url()) : page.url());
}

async function exportScenario(page: Page): Promise<string> {
  const download = page.waitForEvent("download");
  await chooseMenuItem(page, "Export", /^The scenario/);
  return readFile(await (await download).path(), "utf8");
}

test("a typed password stays in the editor, and reaches no storage, link or saved file", async ({ page }) => {
  await openPage(page, buildLinkFragment("format = 1\n[[step]]\ntool = 'bteq'\nscript = '.QUIT'"));
  const editor = getSetting(page, "Script");
  const script = ".LOGON td/me\nhunter2\nBT;\n.OS echo hunter2\nET;\n";
  await editor.selectText();
  await editor.pressSequentially(script);
  await expect(page.locator("main")).toHaveAttribute("aria-busy", "false");
  await expect(editor).toHaveValue(script);
  const redacted = ".LOGON td/me\n\nBT;\n.OS\nET;\n";
  expect(decodeScenario(await readSharedLink(page))).toContain(redacted);
  expect(await exportScenario(page)).toContain(redacted);
  expect(await readPersistedText(page)).not.toContain("hunter2");
  await page.reload();
  await expect(editor).toHaveValue(redacted);
});

test("a script that does not parse goes into no link, and is stored without its variables' values", async ({
  page,
}) => {
  const script = "X=hunter2\nbteq <<EOF\n.LOGON td/me,\nDELETE FROM t;\nEOF\n";
  await openPage(page, buildLinkFragment(`format = 1\n[[step]]\ntool = 'bteq'\nscript = '''${script}'''`));
  await expect(getSetting(page, "Script")).toHaveValue(script);
  // The page writes its first address when something changes.
  await showTab(page, "Scenario file");
  await expect(page).toHaveURL(/#private=\w+&tab=file$/);
  await getButton(page, "Share").click();
  await expect(page.getByRole("dialog")).toContainText("No link can be made. Text that does not parse");
  await expect(getSetting(page, "Link")).toHaveCount(0);
  await page.keyboard.press("Escape");
  expect((await readPersistedText(page)) + (await exportScenario(page))).not.toContain("hunter2");
  await page.reload();
  await expect(getSetting(page, "Script")).toHaveValue(script.replace("hunter2", "REDACTED"));
});

test("a password in a pinned run or in a console query is not stored", async ({ page }) => {
  await openPage(page, "#example=position&tab=sql");
  await getSetting(page, "Query").fill("SELECT 1 -- A_TOKEN=hunter2");
  await showTab(page, "Scenario file");
  const editor = page.getByRole("textbox", { name: "Scenario file" });
  await editor.fill(`# PGPASSWORD=hunter2\n${await editor.inputValue()}`);
  await showTab(page, "What if…");
  await getButton(page, "Compare").click();
  await getButton(page, "Pin this run").click();
  await expect.poll(() => page.evaluate(() => sessionStorage["dryload.pin"])).toContain("PGPASSWORD=REDACTED");
  expect(await readPersistedText(page)).toContain("A_TOKEN=REDACTED");
  expect(await readPersistedText(page)).not.toContain("hunter2");
});

test("a password in a lesson's work is not stored", async ({ page }) => {
  await openPage(page, "#lesson=3&tab=file");
  const editor = page.getByRole("textbox", { name: "Scenario file" });
  await editor.fill(`X=hunter2\n${await editor.inputValue()}`);
  await expect.poll(() => readPersistedText(page)).toContain("X=REDACTED");
  expect(await readPersistedText(page)).not.toContain("hunter2");
});
