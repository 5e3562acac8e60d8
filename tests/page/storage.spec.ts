import { readFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import {
  chooseMenuItem,
  dropFile,
  expectAccessible,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  openSection,
  readScenario,
  showTab,
  waitUntilIdle,
} from "./driver.ts";

async function typeRecord(page: Page, item: string): Promise<void> {
  if (await getSetting(page, "Records of orders").isHidden()) await openSection(page, "Data");
  await getSetting(page, "Records of orders").fill(`id|item\n7|${item}\n`);
  await expectRecord(page, item);
}

async function expectRecord(page: Page, item: string): Promise<void> {
  await expect(getButton(page, /^Record 1/)).toContainText(`7|${item}`);
}

async function openTab(page: Page, url: string): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.goto(url);
  await waitUntilIdle(tab);
  return tab;
}

async function fillLocalStorage(page: Page): Promise<void> {
  await page.evaluate(() => {
    let text = "";
    for (let size = 1 << 23; size >= 1; size >>= 1) {
      try {
        localStorage.setItem("padding", text + "x".repeat(size));
        text += "x".repeat(size);
      } catch {
        // Over the quota, so a smaller size is next.
      }
    }
  });
}

async function addLesson(page: Page, title: string): Promise<void> {
  await getButton(page, "Make a lesson").click();
  await getSetting(page, "Title").fill(title);
  await getSetting(page, "Question").fill("How many?");
  await getButton(page, "Add to my course").click();
}

test("full storage is reported until space is freed, also when the tab closes", async ({ page }) => {
  await openPage(page);
  await dropFile(page, "large.toml", `format = 1\ntitle = "Large"\n# ${"x".repeat(5_000)}\n`);
  await expect(page).toHaveURL(/#private=/);
  await chooseMenuItem(page, "Examples", "One bad record sinks its pack");
  await fillLocalStorage(page);
  await typeRecord(page, "first");
  await getSetting(page, "Pack").fill("2");
  const warning = page.getByRole("alert").filter({ hasText: "storage is full" });
  await expect(warning).toBeVisible();

  page.once("dialog", (dialog) => dialog.accept());
  await page.reload();
  await expectRecord(page, "first");
  await expect(warning).toBeVisible();

  await getButton(page, "Never").click();
  const [dialog] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  expect(dialog.type()).toBe("beforeunload");
  await dialog.dismiss();

  await getButton(page, "My drafts").click();
  await expectAccessible(page);
  await getButton(page, "Delete Large").click();
  await expect(warning).toBeHidden();
  await expectRecord(await openTab(page, page.url()), "first");
});

test("full storage is reported for work in a lesson and for My course", async ({ page }) => {
  await openPage(page, "#example=position");
  await fillLocalStorage(page);
  await getButton(page, "Lessons").click();
  await addLesson(page, "Held in memory");
  await getButton(page, "Close").click();
  await expect(page.getByRole("alert")).toContainText("storage is full");
  await getButton(page, "Lessons").click();
  await getButton(page, "My course").click();
  await expect(page.getByRole("dialog")).toContainText("1. Held in memory");

  const tab = await openTab(page, "./#lesson=3");
  await getSetting(tab, "Pack").fill("7");
  await expect(tab.getByRole("alert")).toContainText("storage is full");
});

test("two tabs that edit one draft each keep their version", async ({ page }) => {
  await openPage(page);
  await typeRecord(page, "shared");
  const secondTab = await openTab(page, page.url());
  const idleTab = await openTab(page, page.url());
  await typeRecord(page, "first");
  await typeRecord(secondTab, "second");
  await expect(secondTab.getByRole("alert")).toContainText("continues on a copy");
  await idleTab.reload();
  await waitUntilIdle(idleTab);
  await expectRecord(await openTab(page, page.url()), "first");
  await expectRecord(await openTab(page, secondTab.url()), "second");
  await chooseMenuItem(page, "Examples", "My drafts…");
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveCount(2);
});

test("two tabs that change My course keep each other's lessons", async ({ page }) => {
  await openPage(page, "#example=position");
  const secondTab = await openTab(page, page.url());
  for (const tab of [page, secondTab]) await getButton(tab, "Lessons").click();
  await addLesson(page, "One");
  await addLesson(secondTab, "Two");
  await getButton(page, "Remove One").click();
  await addLesson(secondTab, "Three");
  await getButton(page, "Put it back").click();
  for (const tab of [page, secondTab]) {
    await expect(tab.getByRole("dialog").getByRole("listitem")).toHaveText(["1. One", "2. Two", "3. Three"]);
  }
});

test("two tabs on one lesson keep each other's progress and work", async ({ page }) => {
  await openPage(page, "#lesson=3");
  const secondTab = await openTab(page, page.url());
  await getSetting(page, "Statement independence").check();
  await getSetting(page, "Pack").fill("1000");
  await expect(page.getByText("Solved, at par.")).toBeVisible();
  await getSetting(secondTab, "Pack").fill("7");
  await expect(secondTab.getByRole("alert")).toContainText("Another tab has also changed this lesson");
  await page.reload();
  await expect(getSetting(page, "Pack")).toHaveValue("1000");

  const thirdTab = await openTab(page, page.url());
  await expect(getSetting(thirdTab, "Pack")).toHaveValue("7");
  await getButton(thirdTab, "Lessons").click();
  await expect(getButton(thirdTab, /Safe and fast.*done/)).toBeVisible();
  await getButton(thirdTab, "Close").click();
  await chooseMenuItem(thirdTab, "Examples", "My drafts…");
  await getButton(thirdTab, "Safe and fast").click();
  await expect(getSetting(thirdTab, "Pack")).toHaveValue("1000");
});

test("a draft stays until it is deleted, and its URL then reports the deletion", async ({ page }) => {
  await openPage(page);
  await typeRecord(page, "oldest");
  const url = page.url();
  for (let index = 1; index <= 21; index++) {
    await dropFile(page, "other.toml", `format = 1\ntitle = "Draft ${index}"\n`);
    await expect(page.getByRole("heading", { name: `Draft ${index}` })).toBeVisible();
  }
  const tab = await openTab(page, url);
  await expectRecord(tab, "oldest");
  await tab.close();

  await chooseMenuItem(page, "Examples", "My drafts…");
  await getButton(page, "Delete One bad record sinks its pack").click();
  await expect((await openTab(page, url)).getByRole("alert")).toContainText("this browser does not have its draft");
  await getButton(page, "Put it back").click();
  await expectRecord(await openTab(page, url), "oldest");
});

test("a typed password reaches neither storage area", async ({ page }) => {
  const secret = "\n.LOGON td/me,hunter2\nmarker";
  await openPage(page, "#lesson=3&tab=file");
  await page.getByRole("textbox", { name: "Scenario file" }).fill(`lesson ${secret}`);
  await openPage(page, "#example=manual&tab=sql");
  await getSetting(page, "Query").fill(`SELECT 1;${secret}`);
  await openSection(page, "Table");
  await getSetting(page, "SQL that sets up the tables").fill(`CREATE${secret}`);
  const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  expect(stored).toContain(".LOGON");
  expect(stored).not.toContain("hunter2");
});

test("a lesson form in which only the title was changed survives a reload", async ({ page }) => {
  await openPage(page);
  for (const isReloaded of [false, true]) {
    await getButton(page, "Lessons").click();
    await getButton(page, "Make a lesson").click();
    if (isReloaded) break;
    await getSetting(page, "Title").fill("My title");
    await page.reload();
  }
  await expect(getSetting(page, "Title")).toHaveValue("My title");
});

test("storage as version 0.1 wrote it opens whole", async ({ page }) => {
  // Captured from that version's page. Never change it.
  const stored: { fragment: string; local: Record<string, string>; session: Record<string, string> } = JSON.parse(
    readFileSync("tests/page/version-0.1-storage.json", "utf8"),
  );
  await page.goto("../bench/peer.html");
  await page.evaluate(({ local, session }) => {
    Object.assign(localStorage, local);
    Object.assign(sessionStorage, session);
  }, stored);
  await openPage(page, stored.fragment);
  await expectActualCounts(page, "2", "0", "0");
  await expect(getSetting(page, "Query")).toHaveValue("SELECT item FROM orders");
  const draft = Object.entries(stored.local).find(([key]) => key.startsWith("dryload.private."))?.[1];
  expect(await readScenario(page)).toBe(draft);
  expect(await readScenario(await openTab(page, page.url()))).toBe(draft);
  await showTab(page, "What if…");
  await getButton(page, "Compare").click();
  await expect(page.locator(".what-if")).toContainText("Pinned");

  await getButton(page, "Lessons").click();
  await getButton(page, "Make a lesson").click();
  await expect(getSetting(page, "Goal")).toHaveValue("Unfinished goal");
  await expect(getSetting(page, "Bound of condition 1")).toHaveValue("1,000");
  await getButton(page, "My course").click();
  await expect(getSetting(page, "The course's title")).toHaveValue("Night loads");
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText(["1. First of mine", "2. Second of mine"]);
  await getButton(page, "Take it").click();
  await expect(page.getByText("Not 42, but 0.")).toBeVisible();
  await openPage(page, "#lesson=3");
  await expect(getSetting(page, "Pack")).toHaveValue("7");
});
