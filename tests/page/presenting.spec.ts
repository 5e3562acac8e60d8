import { globSync, readFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import { buildLinkFragment, expectAccessible, expectActualCounts, getButton, getSetting, openPage } from "./driver.ts";

const LESSON_COUNT = globSync("crates/scenario/lessons/*.toml").length;
const MIN_FONT_SIZE_PX = 12;

/** Waits until the worker has answered the requests that follow a run, and the page has rendered the answers. */
async function waitForSlide(page: Page): Promise<void> {
  await page.evaluate("waitUntilIdle()");
}

/** Lists each part of the slide that is outside the viewport, outside its card, clipped or too small to read. */
function listUnreadableParts(minFontSizePx: number): string[] {
  const selector =
    "h1, .set-up, .guess, .reveal, .figure, .lines p, .listing :is(dd, td), .cell, .strip, .chart, .node, .part, .why";
  const isClipped = (part: Element) => {
    const { top, right, bottom, left } = part.getBoundingClientRect();
    for (let ancestor = part.parentElement; ancestor; ancestor = ancestor.parentElement) {
      if (getComputedStyle(ancestor).overflow === "visible" && !ancestor.matches(".card")) continue;
      const box = ancestor.getBoundingClientRect();
      if (top < box.top - 1 || left < box.left - 1 || right > box.right + 1 || bottom > box.bottom + 1) return true;
    }
    return top < 0 || left < 0 || right > innerWidth || bottom > innerHeight;
  };
  return [...document.querySelectorAll(`main :is(${selector})`)]
    .filter((part) => part.checkVisibility() && !part.closest("details"))
    .filter((part) => isClipped(part) || Number.parseFloat(getComputedStyle(part).fontSize) < minFontSizePx)
    .map((part) => `${part.className}: ${part.textContent}`);
}

async function expectSubjectInViewport(page: Page, slideName: string): Promise<void> {
  await waitForSlide(page);
  if (process.env.SLIDE_DIRECTORY) await page.screenshot({ path: `${process.env.SLIDE_DIRECTORY}/${slideName}.png` });
  const unreadableParts = await page.evaluate(listUnreadableParts, MIN_FONT_SIZE_PX);
  expect.soft(unreadableParts.slice(0, 3), slideName).toEqual([]);
  if (await page.locator(".guess").isVisible()) {
    return expect(page.locator(".setup .data code").nth(1), slideName).toBeInViewport({ ratio: 1 });
  }
  await expect(page.locator(".slide .cell").first(), slideName).toBeInViewport({ ratio: 1 });
  for (const [className, label] of Object.entries({ stored: "stored", bad: "bad", lost: "lost" })) {
    if ((await page.locator(`.truth .figure.${className}:not(.zero)`).count()) === 0) continue;
    const marks = `.cell[aria-label*=" ${label}"], .part.${className}, .strip path.${className}:not([d=""])`;
    expect.soft(await page.locator(".slide").locator(marks).count(), `${slideName}: ${label}`).toBeGreaterThan(0);
  }
}

for (const parity of [1, 2]) {
  test(`every slide shows its records within 1280×720, from lesson ${parity} in steps of 2`, async ({ page }) => {
    test.slow();
    for (let number = parity; number <= LESSON_COUNT; number += 2) {
      await openPage(page, `#lesson=${number}&mode=present`);
      await waitForSlide(page);
      // A prediction has its question, its answer and its change. A challenge has its goal and its solution.
      const slideCount = (await page.locator(".guess").isVisible()) ? 3 : 2;
      for (let slideNumber = 1; slideNumber <= slideCount; slideNumber++) {
        if (slideNumber > 1) await page.keyboard.press("PageDown");
        await expectSubjectInViewport(page, `${String(number).padStart(2, "0")}-${slideNumber}`);
      }
      await expect(page.locator(".reveal")).toContainText(slideCount === 3 ? /Now .+\. It was/ : "Solved");
      await expect(page.locator(".reveal"), "a solution has no key path").not.toContainText(/step\[| · \w+:|kind \w+;/);
    }
  });
}

test("presenting starts unrevealed after a rehearsal, whose progress it keeps", async ({ page }) => {
  await openPage(page, "#lesson=2");
  await getButton(page, "95").click();
  await openPage(page, "#lesson=1");
  await getButton(page, "99").click();
  await getButton(page, "Turn statement independence on").click();
  await page.keyboard.press("p");
  await expect(page.locator(".guess")).toBeVisible();
  await expectAccessible(page);
  await page.keyboard.press("PageDown");
  await expectActualCounts(page, "80", "1", "19");
  await expectAccessible(page);
  await getButton(page, "Skip to the next lesson").click();
  await expect(page.locator(".guess")).toBeVisible();
  await page.keyboard.press("PageDown");
  await page.reload();
  await expect(page.locator(".guess")).toBeVisible();

  await getButton(page, "Stop presenting").click();
  await expect(page.getByText("Not 95, but 0.")).toBeVisible();
  await getButton(page, "Previous lesson").click();
  await expect(page.getByText("Now 99. It was 80.")).toBeVisible();
});

for (const forwardKey of ["PageDown", "ArrowRight"]) {
  test(`${forwardKey} advances after a click on a record, and closes the QR code`, async ({ page }) => {
    await openPage(page, "#lesson=2&mode=present");
    await page.keyboard.press("q");
    await expect(page.getByRole("img", { name: "QR code of the link" })).toBeInViewport({ ratio: 1 });
    expect(await page.getByRole("dialog").evaluate((dialog) => dialog.scrollHeight - dialog.clientHeight)).toBe(0);
    await page.keyboard.press(forwardKey);
    await expect(page.getByRole("dialog")).toHaveCount(0);
    await expect(page.locator(".guess")).toBeVisible();

    await page.keyboard.press(forwardKey);
    await getButton(page, /^Record 10\b/).click();
    await expect(page.locator(".why")).toBeInViewport({ ratio: 1 });
    await page.keyboard.press(forwardKey);
    await expectActualCounts(page, "80", "5", "15");
    await page.keyboard.press(forwardKey);
    await expect(page).toHaveURL(/#lesson=3&mode=present/);
    await page.keyboard.press("?");
    await expect(page.getByRole("dialog")).toContainText("Start or stop presenting");
  });
}

test("before the guess, the page has only the run's inputs, and no text on behaviour", async ({ page }) => {
  const answersByLesson = {
    1: "fails as a whole",
    13: /orders_ET|show the job green/,
    18: "all together",
    19: "whole file",
  };
  for (const [number, answer] of Object.entries(answersByLesson)) {
    await openPage(page, `#lesson=${number}&tab=tables`);
    await expect(page.locator(".setup")).toContainText("CREATE TABLE orders");
    await expect(page.locator(".scenario, .counts-panel, .results")).toHaveCount(0);
    await getButton(page, "Help").click();
    await expect(page.getByRole("dialog")).toContainText("Exit code");
    await expect(page.locator("#app")).not.toContainText(answer);
    await getButton(page, "How we know").click();
    await expect(page.getByRole("dialog")).toContainText("Make your guess first.");
    await getButton(page, "Close").click();

    await page.locator(".guess button").first().click();
    await getButton(page, "Help").click();
    await expect(page.getByRole("dialog")).toContainText(answer);
  }
});

test("the best settings are offered only where a challenge leaves them unlocked", async ({ page }) => {
  const lesson = readFileSync("crates/scenario/lessons/few-requests.toml", "utf8");
  const bestSettings = "&tab=what-if&if=best";
  await openPage(page, buildLinkFragment(lesson.replace(/^open = .*/m, 'open = ["step[1].pack"]')) + bestSettings);
  await expect(page.getByText("This challenge locks some of these settings.")).toBeVisible();
  await expect(getButton(page, "Use these settings")).toHaveCount(0);

  await openPage(page, buildLinkFragment(lesson.replace(/^open = .*/m, 'open = ["step[1]"]')) + bestSettings);
  await getButton(page, "Use these settings").click();
  await expect(getSetting(page, "Statement independence")).toBeChecked();
});

test("a heat map that has no room for every label has that of its worst cell", async ({ page }) => {
  const packs = Array.from({ length: 60 }, (_, index) => index + 1).join();
  await openPage(page, `#example=position&tab=what-if&plot=lost&x=pack%3D${packs}&y=error_percent%3D0,1,10&as=map`);
  await expect(page.locator(".plot .point")).toHaveCount(180);
  const titles = await page.locator(".plot .point title").allTextContents();
  const worstCount = Math.max(...titles.map((title) => Number(title.split(": ")[1].replaceAll(",", ""))));
  await expect(page.locator(".cell-labels text").first()).toHaveText(worstCount.toLocaleString("en"));
});

test("an embedded lesson neither takes the focus nor scrolls its host", async ({ page, baseURL }) => {
  await page.goto("../bench/peer.html");
  const frame = `<iframe src="${baseURL}#lesson=3&mode=embed" width="1000" height="700"></iframe>`;
  await page.setContent(`<input autofocus><div style="height: 3000px"></div>${frame}`);
  await page.locator("input").focus();
  await expect(page.frameLocator("iframe").locator(".conditions")).toContainText("Requests");
  await page.frames()[1].evaluate("waitUntilIdle()");
  await expect(page.locator("input")).toBeFocused();
  expect(await page.evaluate(() => scrollY)).toBe(0);
});
