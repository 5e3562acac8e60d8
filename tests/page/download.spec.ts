import { globSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { test as base, expect, type Page } from "@playwright/test";
import {
  chooseMenuItem,
  dropFile,
  expectActualCounts,
  expectReportedCounts,
  getButton,
  getSetting,
  showTab,
  waitUntilComplete,
  waitUntilIdle,
} from "./driver.ts";
import { SiteServer } from "./site-server.ts";

const MAX_LINK_BYTES = 1_100_000;
const MAX_FIRST_SCREEN_BYTES = 60_000;
/** All that `boot.js` fetches. */
const MODULES = /\.wasm$|\.json$|worker\.js$/;
const COMPLETE_CHUNKS = /\.all\.wasm$/;
const NUMBERED_CHUNKS = /\.\d+\.wasm$/;

const test = base.extend<{ site: SiteServer }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern.
  site: async ({}, use) => {
    const site = new SiteServer();
    await site.start();
    await use(site);
    site.stop();
  },
});

async function openFirstScreen(page: Page, site: SiteServer): Promise<void> {
  site.holdRequests(MODULES);
  await page.goto(site.url);
  await expectActualCounts(page, "0", "3", "2");
}

/** The box, the text and the state of each element. */
function readLayout(page: Page): Promise<{ box: number[]; state: unknown[] }[]> {
  return page.locator("#app *").evaluateAll((elements: HTMLInputElement[]) =>
    elements.map((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return { box: [x, y, width, height], state: [element.textContent, element.value, element.checked] };
    }),
  );
}

/** Holds back the requests for the log, the findings and the advice, which follow the result and load further chunks. */
function deferLaterRequests(): void {
  const postMessage = Worker.prototype.postMessage as (this: Worker, ...args: unknown[]) => void;
  const release = new Promise((resolve) => addEventListener("sendlater", resolve));
  Worker.prototype.postMessage = function (this: Worker, ...args: unknown[]) {
    const isLater = Array.isArray(args[0]) && !["syntax", "run"].includes(args[0][0]);
    if (isLater) release.then(() => postMessage.apply(this, args));
    else postMessage.apply(this, args);
  };
}

// The build's profile has none of these links.
for (const path of globSync("crates/cli/tests/frozen/*.txt")) {
  const name = basename(path, ".txt");
  test(`a shared link of ${name} shows its result within the download limit`, async ({ page, site }) => {
    site.holdRequests(COMPLETE_CHUNKS);
    await page.addInitScript(deferLaterRequests);
    await page.goto(site.url + readFileSync(path, "utf8").match(/#s=\S+/)?.[0]);
    await expect(page.locator(".truth .figures")).toContainText(/\d stored/);
    const byteCount = site.getByteCount();
    const responseCount = site.responses.length;
    await page.evaluate(() => dispatchEvent(new Event("sendlater")));
    // The page requests the first complete chunk once the engine has answered all its requests.
    await expect.poll(() => site.heldPaths).not.toEqual([]);
    await expect(page.locator(".log-line").first()).toBeVisible();
    await expect(page.locator("#boot-message, .outdated")).toHaveCount(0);
    console.log(
      `${name}: ${byteCount} bytes in ${responseCount} responses, and ${site.getByteCount()} with its log and findings`,
    );
    expect(byteCount).toBeLessThanOrEqual(MAX_LINK_BYTES);
  });
}

for (const width of [1280, 360]) {
  test(`a first visit shows the result within the download limit, and nothing moves or changes after it, at ${width} px`, async ({
    page,
    site,
  }) => {
    await page.setViewportSize({ width, height: 720 });
    await openFirstScreen(page, site);
    await expect(page.getByRole("region", { name: "Log" })).toContainText("Rejected Import Record# 4");
    const firstScreen = await readLayout(page);
    console.log(`first visit: ${site.getByteCount()} bytes in ${site.responses.length} responses`);
    expect(site.getByteCount()).toBeLessThanOrEqual(MAX_FIRST_SCREEN_BYTES);
    site.releaseRequests();
    await waitUntilIdle(page);
    // HTML merges adjacent text nodes, which changes their width by 1/64 px.
    const expected = firstScreen.map(({ box, state }) => ({ box: box.map((px) => expect.closeTo(px, 1)), state }));
    expect(await readLayout(page)).toEqual(expected);
  });
}

test("a link, a stored draft or a pasted link is never shown the example's result", async ({ page, site }) => {
  site.holdRequests(MODULES);
  for (const fragment of ["#example=position", "#private=abc"]) {
    await page.goto("about:blank");
    await page.goto(site.url + fragment);
    await expect(page.locator("#app")).toHaveText(/^Loading dryload/);
  }
  await page.goto("about:blank");
  await openFirstScreen(page, site);
  await page.evaluate(() => location.assign("#example=position"));
  await expect(page.locator("#app")).toHaveText(/^Loading dryload/);
  site.releaseRequests();
  await expectActualCounts(page, "0", "5", "95");
});

test.describe("input before the modules arrive", () => {
  test("clicks are applied in order", async ({ page, site }) => {
    await openFirstScreen(page, site);
    await page.getByText("Statement independence", { exact: true }).click();
    await showTab(page, "Tables");
    await expect(page.locator("#boot-message")).toContainText("Your input will be applied");
    site.releaseRequests();
    await expectReportedCounts(page, "2", "3");
    await expect(page.getByRole("tab", { name: "Tables" })).toHaveAttribute("aria-selected", "true");
    await expect(page.locator("#boot-message")).toBeHidden();
  });

  test("typed text is applied, and retains the focus and the caret", async ({ page, site }) => {
    await openFirstScreen(page, site);
    await getSetting(page, "Pack").selectText();
    await page.keyboard.type("1");
    site.releaseRequests();
    await expectReportedCounts(page, "2", "3");
    await page.keyboard.type("0");
    await expect(getSetting(page, "Pack")).toHaveValue("10");
    await expectReportedCounts(page, "0", "5");
  });

  test("a shortcut is applied", async ({ page, site }) => {
    await openFirstScreen(page, site);
    await page.keyboard.press("l");
    site.releaseRequests();
    await expect(page.getByRole("dialog", { name: "Lessons" })).toBeVisible();
  });

  test("a dropped file is imported", async ({ page, site }) => {
    await openFirstScreen(page, site);
    await dropFile(page, "position.toml", readFileSync("crates/scenario/scenarios/position.toml"));
    site.releaseRequests();
    await expectActualCounts(page, "0", "5", "95");
  });

  for (const isChooserOpenAtStart of [false, true]) {
    test(`a picked file is imported, with isChooserOpenAtStart = ${isChooserOpenAtStart}`, async ({ page, site }) => {
      await openFirstScreen(page, site);
      const [chooser] = await Promise.all([
        page.waitForEvent("filechooser"),
        page.getByText("Use my own files").click(),
      ]);
      if (isChooserOpenAtStart) {
        site.releaseRequests();
        await waitUntilIdle(page);
      }
      await chooser.setFiles("crates/scenario/scenarios/position.toml");
      site.releaseRequests();
      await expectActualCounts(page, "0", "5", "95");
    });
  }

  test("a click on a button that an earlier click removes is reported", async ({ page, site }) => {
    await openFirstScreen(page, site);
    await getButton(page, "Dismiss the welcome").click();
    await getButton(page, "Take the course").click();
    site.releaseRequests();
    await expect(page.getByRole("alert")).toContainText("Please repeat it.");
  });

  test("a failed download is reported", async ({ page, site }) => {
    site.missingPattern = /dryload_bg\.wasm$/;
    await page.goto(site.url);
    await expect(page.getByRole("alert")).toContainText("dryload could not start.");
  });
});

async function exportLedger(page: Page): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), chooseMenuItem(page, "Export", /its fate/)]);
  return readFileSync(await download.path(), "utf8");
}

test("chunks load on demand until the complete ones replace them, with the same results", async ({ page, site }) => {
  site.holdRequests(COMPLETE_CHUNKS);
  await page.goto(`${site.url}#example=position`);
  await expect.poll(() => site.heldPaths).not.toEqual([]);
  site.responses = [];
  const ledger = await exportLedger(page);
  for (const name of ["dryload", "worker"]) {
    expect(site.responses).toContainEqual(expect.objectContaining({ path: expect.stringContaining(`/${name}.`) }));
  }
  site.releaseRequests();
  await waitUntilComplete(page);
  site.missingPattern = NUMBERED_CHUNKS;
  expect(await exportLedger(page)).toBe(ledger);
  await showTab(page, "What if…");
  await expect(page.locator(".outcome")).toHaveAttribute("aria-busy", "false");
  await expect(page.locator("#boot-message")).toBeHidden();
});

for (const name of ["dryload", "worker"]) {
  test(`a missing chunk of ${name} is reported`, async ({ page, site }) => {
    site.holdRequests(COMPLETE_CHUNKS);
    await page.goto(`${site.url}#example=position`);
    await expect.poll(() => site.heldPaths).not.toEqual([]);
    site.missingPattern = new RegExp(`/${name}\\.\\d+\\.wasm$`);
    // The tab is never selected if the page's chunk is missing.
    await page.getByRole("tab", { name: "What if…" }).dispatchEvent("click");
    await expect(page.locator("#boot-message")).toContainText("A part of dryload could not be downloaded.");
  });
}
