// The main paths in the browsers that the other tests do not use.

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { test as baseTest, expect } from "@playwright/test";
import { Key } from "selenium-webdriver";
import { buildLinkFragment } from "../page/driver.ts";
import { SHOP_JOB } from "../page/sample-jobs.ts";
import { NEXT_ASSET_DIRECTORY, SiteCopy } from "../page/site-copy.ts";
import { Browser, type BrowserName } from "./browser.ts";

/** Its time zone makes the worker load a further module. */
const SCENARIO = `format = 1
setup = "CREATE TABLE events (id integer PRIMARY KEY, happened timestamptz);"
[source.events]
text = "id,happened\\n1,2026-01-15 08:00 Europe/Berlin\\n2,never\\n"
[[step]]
tool = "pgloader"
source = "events"
table = "events"
`;

const test = baseTest.extend<object, { systemBrowser: Browser }>({
  systemBrowser: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright requires a destructuring pattern.
    async ({}, use, { project }) => {
      await using resources = new AsyncDisposableStack();
      await use(await Browser.launch(project.name as BrowserName, resources));
    },
    { scope: "worker" },
  ],
});

test.describe.configure({ timeout: 180_000 });

async function expectConsoleAnswer(browser: Browser, expected: string): Promise<void> {
  await browser.clickButton("SQL");
  await browser.clickButton("Run the query");
  await browser.expectText(".answer", expected);
}

test("a link gives its result, and a dropped job its verdict", async ({ systemBrowser: browser, baseURL }) => {
  await browser.openPage(`${baseURL}${buildLinkFragment(SCENARIO)}`);
  await browser.expectText(".truth .figures", "1 stored1 bad0 good but lost");
  await browser.dropFiles(SHOP_JOB);
  await browser.expectText(".job-verdict h2", "2 of 12 tables");
});

test("a lesson is answered, and presented on one screen", async ({ systemBrowser: browser, baseURL }) => {
  await browser.openPage(`${baseURL}#lesson=1`);
  await browser.clickButton("99");
  await browser.expectText(".reveal", "Not 99, but 80.");
  await browser.pressKey("p");
  await browser.expectText(".present .guess", "How many records are stored?");
  await browser.pressKey(Key.PAGE_DOWN);
  await browser.expectText(".slide .cells", "Request 5");
  const script = "return [...document.querySelectorAll('.cell')].at(-1).getBoundingClientRect().bottom - innerHeight";
  expect(await browser.driver.executeScript<number>(script)).toBeLessThan(0);
});

test("the single file runs a link, a query and a dropped job from disk", async ({ systemBrowser: browser }) => {
  await browser.openPage(`${pathToFileURL(resolve("dist/dryload.html"))}${buildLinkFragment(SCENARIO)}`);
  await browser.expectText(".truth .figures", "1 stored1 bad0 good but lost");
  await expectConsoleAnswer(browser, "rejected22007");
  await browser.dropFiles(SHOP_JOB);
  await browser.expectText(".job-verdict h2", "2 of 12 tables");
});

test("the service worker switches to a new release", async ({ systemBrowser: browser, baseURL }) => {
  using site = new SiteCopy();
  const url = new URL(`../${site.directory}/#example=manual`, baseURL).href;
  await browser.openPage(url);
  await expect
    .poll(() => browser.driver.executeScript("return Boolean(navigator.serviceWorker.controller)"))
    .toBe(true);

  site.publishNextRelease();
  await browser.openPage(url);
  await browser.expectText(".truth .figures", "0 stored3 bad2 good but lost");
  // Firefox delays the check that a navigation causes.
  await browser.driver.executeScript("navigator.serviceWorker.ready.then((registration) => registration.update())");
  await browser.expectText(".notice", "A new release");

  // Only the service worker has the new release from here on.
  site.removeFiles();
  await browser.openPage(url);
  await browser.expectText(".truth .figures", "0 stored3 bad2 good but lost");
  expect(await browser.driver.executeScript("return document.scripts[0].src")).toContain(`/${NEXT_ASSET_DIRECTORY}/`);
});
