import { expect, type Page, test } from "@playwright/test";
import {
  chooseMenuItem,
  dropFile,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  readSharedLink,
  showTab,
  waitUntilIdle,
} from "./driver.ts";

/** Types each of `values` in Pack without waiting for a timer, and then navigates in the same way. */
async function typePackAndNavigate(page: Page, values: string[], navigation: "reload" | "back"): Promise<void> {
  await getSetting(page, "Pack").evaluate(
    async (input: HTMLInputElement, { values, navigation }) => {
      for (const value of values) {
        input.value = value;
        input.dispatchEvent(new InputEvent("input", { bubbles: true }));
        await Promise.resolve();
      }
      if (navigation === "reload") location.reload();
      else history.back();
    },
    { values, navigation },
  );
}

const DESTINATIONS: Record<string, (page: Page) => Promise<unknown>> = {
  "an example": (page) => chooseMenuItem(page, "Examples", "Every constraint"),
  "the same example": (page) => chooseMenuItem(page, "Examples", "Five bad records cost all the others"),
  "a lesson": async (page) => {
    await getButton(page, "Lessons").click();
    await getButton(page, /Safe and fast/).click();
  },
  "a scenario file": (page) => dropFile(page, "other.toml", 'format = 1\ntitle = "Other"\n'),
  "a data file": (page) => dropFile(page, "night.csv", "id,item,qty\n1,nut,1\n"),
  "a pasted link": (page) => openPage(page, "#example=kill"),
};

for (const [name, openDestination] of Object.entries(DESTINATIONS)) {
  test(`Back from ${name} returns to the edits`, async ({ page }) => {
    await openPage(page, "#example=position");
    await getSetting(page, "Pack").pressSequentially("3");
    await getSetting(page, "Pack").fill("1");
    await openDestination(page);
    await expect(page).not.toHaveURL(/#s=/);
    await page.goBack();
    await expect(getSetting(page, "Pack")).toHaveValue("1");
    await expectActualCounts(page, "95", "5", "0");
  });
}

test("a reload immediately after a burst of edits keeps the last", async ({ page }) => {
  await openPage(page, "#example=position");
  await Promise.all([page.waitForEvent("load"), typePackAndNavigate(page, ["3", "2", "1"], "reload")]);
  await expectActualCounts(page, "95", "5", "0");
  await getSetting(page, "Pack").clear();
  await getSetting(page, "Pack").pressSequentially("137");
  await page.reload();
  await expect(getSetting(page, "Pack")).toHaveValue("137");
});

test("Forward returns to an edit that was made immediately before Back", async ({ page }) => {
  await openPage(page, "#example=manual");
  await chooseMenuItem(page, "Examples", "Five bad records cost all the others");
  await expectActualCounts(page, "0", "5", "95");
  await typePackAndNavigate(page, ["3", "2", "1"], "back");
  await expectActualCounts(page, "0", "3", "2");
  await page.goForward();
  await expectActualCounts(page, "95", "5", "0");
});

test("Back returns to the console's query", async ({ page }) => {
  await openPage(page, "#example=manual&tab=sql");
  await getSetting(page, "Query").fill("SELECT 42");
  await chooseMenuItem(page, "Examples", "Every constraint");
  await page.goBack();
  await expect(getSetting(page, "Query")).toHaveValue("SELECT 42");
});

test("edits add no history entries, and stay under Safari's limit on URL changes", async ({ page }) => {
  await page.addInitScript(() => {
    const replaceState = history.replaceState.bind(history);
    history.replaceState = (...parameters) => {
      performance.mark("replaceState");
      replaceState(...parameters);
    };
  });
  await openPage(page, "#example=position");
  const entryCount = await page.evaluate(() => history.length);
  await getSetting(page, "Pack slider").focus();
  for (let index = 0; index < 40; index++) await page.keyboard.press(index % 2 ? "ArrowLeft" : "ArrowRight");
  await expect(page).toHaveURL(/#example=position$/);
  const times = await page.evaluate(() => performance.getEntriesByName("replaceState").map((mark) => mark.startTime));
  // The first call gives the entry its id. 100 calls in 30 s is one every 300 ms.
  expect(times.length).toBeLessThanOrEqual(2 + (Math.max(...times) - times[0]) / 300);
  expect(await page.evaluate(() => history.length)).toBe(entryCount);
});

test("the open step survives a reload, and is encoded in a link and an embed", async ({ page, browser }) => {
  await openPage(page, "#example=rerun-with-a-key");
  await expect(getSetting(page, "Pack")).toHaveValue("10");
  await getButton(page, "1 BTEQ").click();
  await page.reload();
  await expect(page).toHaveURL(/#example=rerun-with-a-key&step=1$/);
  await expect(getSetting(page, "Pack")).toHaveValue("5");

  const embed = await browser.newPage();
  await embed.goto(`${await readSharedLink(page)}&mode=embed`);
  await expect(getSetting(embed, "Pack")).toHaveValue("5");
  await expect(embed.getByRole("link", { name: "Open in dryload" })).toHaveAttribute("href", /&step=1$/);

  await openPage(page, "#example=rerun-with-a-key&step=9");
  await expect(getSetting(page, "Pack")).toHaveValue("10");
});

test("the crash test's verdict survives opening the worst point and a reload", async ({ page }) => {
  await openPage(page, "#example=commit-rate");
  await showTab(page, "What if…");
  await getButton(page, "Crash test").click();
  await getButton(page, "Open the worst point").click();
  await expect(page.getByRole("group", { name: "Step", exact: true })).toBeVisible();
  await waitUntilIdle(page);
  await page.reload();
  await expect(page.locator(".what-if")).toContainText(/Unsafe at \d+ of \d+ points/);
  await expect(page).toHaveURL(/&step=1/);
});
