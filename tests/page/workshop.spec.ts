import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "@playwright/test";
import {
  chooseMenuItem,
  expectAccessible,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  showTab,
  waitUntilIdle,
} from "./driver.ts";
import { NEXT_ASSET_DIRECTORY, SiteCopy } from "./site-copy.ts";

test("a lesson is finished at 360 px, is persisted, and is reset by one click", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 720 });
  await openPage(page, "#lesson=1");
  await expect(page.locator(".counts-panel, .results, .scenario")).toHaveCount(0);
  await expect(page.locator(".setup")).toContainText("Pack20");
  await expectAccessible(page);
  await getButton(page, "99").click();
  await expect(page.getByText("Not 99, but 80.")).toBeInViewport();
  await expectActualCounts(page, "80", "1", "19");
  await getButton(page, "Turn statement independence on").click();
  await expect(page.getByText("Now 99. It was 80.")).toBeVisible();
  await expectAccessible(page);
  await getButton(page, "Next lesson").click();
  await expect(page).toHaveURL(/#lesson=2$/);
  await page.goBack();
  await getButton(page, "Lessons").click();
  await getButton(page, /One bad record in a hundred.*done/).click();
  await expect(page).toHaveURL(/#lesson=1$/);
  await page.reload();
  await expectActualCounts(page, "99", "1", "0");
  await getButton(page, "Reset").click();
  await expect(getButton(page, "80")).toBeVisible();
});

test("progress as the first release stored it still opens", async ({ page }) => {
  const stored = '{"guess":0,"revealed":true,"solved":false,"work":null,"private":false}';
  await page.addInitScript((json) => localStorage.setItem("dryload.lesson.position", json), stored);
  await openPage(page, "#lesson=2");
  await expect(page.getByText("Yes: 0.")).toBeVisible();
});

test("a challenge is authored, and solved from its link in a fresh profile", async ({ page, browser }) => {
  await openPage(page, "#example=position");
  await getButton(page, "Lessons").click();
  await getButton(page, "Make a lesson").click();
  await getButton(page, "A challenge").click();
  await getSetting(page, "Goal").fill("Lose nothing, <b>quickly</b>.");
  await getSetting(page, "Bound of condition 1").fill("95");
  await page.getByRole("dialog").getByLabel("Pack", { exact: true }).check();
  await expect(page.getByRole("dialog")).toContainText("is solved from the start");
  await getSetting(page, "Bound of condition 1").fill("0");
  await getSetting(page, "Condition 2").selectOption("Requests");
  await getSetting(page, "Bound of condition 2").fill("200");
  await getSetting(page, "Par").fill("100");
  await expectAccessible(page);
  await getButton(page, "Add to my course").click();
  await getButton(page, "QR code").click();
  await expect(page.getByRole("img", { name: "QR code of the link" })).toBeVisible();

  const learner = await browser.newPage();
  await learner.goto(await getSetting(page, "Link").inputValue());
  await expect(learner.getByText("Lose nothing, <b>quickly</b>.")).toBeVisible();
  await expect(getSetting(learner, "Statement independence")).toBeDisabled();
  await getButton(learner, /^Record 1\b/).click();
  await chooseMenuItem(learner, "Break it", "Missing field");
  await expect(learner.getByRole("alert")).toContainText("locked in this challenge");
  await getSetting(learner, "Pack").fill("1");
  await expect(learner.getByText("Solved, at par.")).toBeVisible();
});

test("a course has its own order and links, and shares a lesson's progress with the others", async ({ page }) => {
  await openPage(page, "#lesson=1");
  await getButton(page, "99").click();
  await getButton(page, "Lessons").click();
  await getButton(page, "Teradata").click();
  await expect(page.getByRole("dialog")).toContainText(/60 minutes · 1 of \d+ done/);
  await expectAccessible(page);
  const titles = await page.locator(".contents button > span:nth-child(2)").allTextContents();
  await getButton(page, /One bad record in a hundred.*done/).click();
  await expect(page).toHaveURL(/#lesson=1&course=teradata$/);
  await getButton(page, "Skip to the next lesson").click();
  await page.reload();
  await expect(page.locator("h1")).toHaveText(titles[titles.indexOf("One bad record in a hundred") + 1]);
  await getButton(page, "Lessons").click();
  await getButton(page, "Worksheet").click();
  await expect(page.locator(".handout h2")).toHaveText(titles.map((title, index) => `${index + 1}. ${title}`));

  await openPage(page, "#course=teradata");
  await expect(page.locator("h1")).toHaveText(titles[0]);
});

test("the worksheet has no answers and the key has the engine's", async ({ page }) => {
  await openPage(page, "#lesson=1&mode=worksheet");
  await expect(page.locator(".handout section")).toHaveCount(21);
  await expect(page.locator(".handout")).not.toContainText("sank the 19");
  await openPage(page, "#lesson=1&mode=answers");
  await expect(page.locator(".handout")).toContainText("How many records are stored? 80. A request");
  await expect(page.locator(".handout")).toContainText("In step 2, set Pack to 1,000 and set Operation to Upsert.");
});

test("it runs in a frame, and the matrix opens its scenarios", async ({ page, baseURL }) => {
  await page.goto("../bench/peer.html");
  await page.setContent(`<iframe src="${baseURL}#example=manual&mode=embed" width="1000" height="700"></iframe>`);
  await expect(page.frameLocator("iframe").getByRole("link", { name: "Open in dryload" })).toHaveAttribute(
    "href",
    /#example=manual$/,
  );
  await openPage(page);
  await getButton(page, "Help").click();
  await getButton(page, "How we know").click();
  await page
    .getByRole("row", { name: /^Lost reply/ })
    .getByRole("button")
    .first()
    .click();
  await expect(page.getByRole("heading", { name: "BTEQ: Lost reply" })).toBeVisible();
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe reports no violation in the other views, ${colorScheme}`, async ({ page }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width: colorScheme === "dark" ? 360 : 1280, height: 720 });
    for (const fragment of [
      "",
      "#lesson=3",
      "#lesson=2&mode=present",
      "#lesson=1&mode=worksheet",
      "#example=altered-values&mode=embed",
    ]) {
      await openPage(page, fragment);
      await expectAccessible(page);
    }
    await openPage(page, "#example=rerun-without-a-key&tab=what-if");
    const buttonNames = [
      "Crash test",
      "Best settings",
      "Compare",
      "Pin this run",
      "Time",
      "Help",
      "Keys",
      "How we know",
      "My loader is not here",
      "Close",
    ];
    for (const name of [...buttonNames, "Lessons", "Make a lesson", "Close", "Share", "QR code", "Close", "Export"]) {
      await getButton(page, name).click();
      await expectAccessible(page);
    }
  });
}

test("the single file runs the whole product from disk, and makes no request", async ({ page }) => {
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(`${pathToFileURL(resolve("dist/dryload.html"))}#example=manual`);
  await expectActualCounts(page, "0", "3", "2");
  await showTab(page, "SQL");
  await getButton(page, "Run the query").click();
  await expect(page.getByLabel("Answer")).toContainText("collateral");
  expect(requests.filter((url) => !/^(blob|data):|dryload\.html/.test(url))).toEqual([]);
});

test.describe("with a service worker", () => {
  test.use({ serviceWorkers: "allow" });

  test("it reloads offline, and a new release replaces the old one whole", async ({ page, context }) => {
    using site = new SiteCopy();
    await page.goto(`../${site.directory}/#example=manual`);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await context.setOffline(true);
    await page.reload();
    await expectActualCounts(page, "0", "3", "2");
    await context.setOffline(false);

    site.publishNextRelease();
    await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
    await expect(page.getByRole("alert")).toContainText("A new release");
    // The open page still gets its own release's console, though the server no longer has it.
    await showTab(page, "SQL");
    await getButton(page, "Run the query").click();
    await expect(page.getByLabel("Answer")).toContainText("collateral");
    await page.reload();
    await waitUntilIdle(page);
    await expect(page.locator("script[src$='boot.js']")).toHaveAttribute("src", `${NEXT_ASSET_DIRECTORY}/boot.js`);
  });
});
