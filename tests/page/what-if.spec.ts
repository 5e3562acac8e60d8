import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import {
  buildLinkFragment,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  readSharedLink,
  runDryload,
  showTab,
} from "./driver.ts";

function buildScenario(records: number, table: string, keys: string): string {
  return `format = 1
setup = "CREATE MULTISET TABLE t (${table})"
source.s = { generate = { table = "t", records = ${records} }, defects = [{ kind = "malformed", every = 250 }] }
step = [{ tool = "bteq", source = "s", table = "t", ${keys} }]`;
}

test("a sweep gives the command line's numbers, opens its points, exports and is encoded in the link", async ({
  page,
}) => {
  await openPage(page, buildLinkFragment(buildScenario(1000, "id INTEGER, qty INTEGER", "pack = 1")));
  await showTab(page, "What if…");
  await getSetting(page, "Values of Pack").fill("1,10,100");
  await getSetting(page, "And").selectOption("Statement independence");
  await page.locator(".point", { hasText: "Pack 100, Statement independence off: 600" }).click();
  await expectActualCounts(page, "600", "4", "396");
  const downloadFile = async (name: string) => {
    const download = page.waitForEvent("download");
    await getButton(page, name).click();
    return readFileSync(await (await download).path(), "utf8");
  };
  const link = await readSharedLink(page);
  expect(await downloadFile("CSV")).toBe(
    runDryload("sweep", link, "--vary", "pack=1,10,100", "--vary", "statement_independence=off,on"),
  );
  const parseSvg = (svg: string) =>
    new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("svg circle").length;
  expect(await page.evaluate(parseSvg, await downloadFile("SVG"))).toBe(12);
  const otherPage = await page.context().newPage();
  await otherPage.goto(link);
  await expect(otherPage.getByRole("img", { name: "Records stored by Pack and Statement independence" })).toBeVisible();
});

test("a crash test gives a verdict and opens its worst point", async ({ page }) => {
  await openPage(
    page,
    `${buildLinkFragment(buildScenario(200, "id INTEGER, qty INTEGER", "pack = 20"))}&tab=what-if&if=crash`,
  );
  await expect(page.locator(".outcome")).toContainText("Unsafe at 20 of 21 points");
  await getSetting(page, "Then").selectOption("resume");
  await expect(page.locator(".outcome")).toContainText("Safe at all 21 points");
  await getSetting(page, "Then").selectOption("rerun");
  await getButton(page, "Open the worst point").click();
  await expect(page.locator(".truth")).toContainText("200 extra copies");
});

test("a long crash test can be cancelled, and then does not say safe", async ({ page }) => {
  // With `only`, each point needs a replay.
  const keys = 'pack = 1, only = "missing"';
  const scenario = buildScenario(300_000, "id INTEGER NOT NULL PRIMARY KEY, qty INTEGER", keys);
  await openPage(page, `${buildLinkFragment(scenario)}&tab=what-if&if=crash`);
  await expect(page.locator(".outcome")).toContainText("No unsafe point in");
  await getButton(page, "Cancel").click();
  await expect(getButton(page, "Go on")).toBeVisible();
  await expect(page.locator(".outcome")).not.toContainText("Safe at");
});

test("the best settings are compared with a pinned run, also from a link", async ({ page, browser }) => {
  await openPage(
    page,
    `${buildLinkFragment(buildScenario(1000, "id INTEGER NOT NULL PRIMARY KEY, qty INTEGER", "pack = 100"))}&tab=what-if&if=compare`,
  );
  await getButton(page, "Pin this run").click();
  await getButton(page, "Best settings").click();
  await getButton(page, "Use these settings").click();
  await expectActualCounts(page, "996", "4", "0");
  await getButton(page, "Compare").click();
  const otherPage = await browser.newPage();
  await otherPage.goto(await readSharedLink(page));
  await expect(otherPage.getByRole("row", { name: "Statement independence" })).toHaveText(
    "Statement independenceoffon",
  );
  await expect(otherPage.locator(".outcome")).toContainText("396 records");
  await getButton(otherPage, "Time").click();
  const estimate = otherPage.getByRole("row", { name: "Estimated time" });
  const lanEstimate = await estimate.innerText();
  await getButton(otherPage, "WAN").click();
  await expect(estimate).not.toHaveText(lanEstimate, { useInnerText: true });
});

test("a long sweep is shared with a helper worker, and gives the command line's numbers", async ({ page }) => {
  await page.addInitScript(() => Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 }));
  await openPage(page, buildLinkFragment(buildScenario(200_000, "id INTEGER NOT NULL UNIQUE", "pack = 1")));
  await showTab(page, "What if…");
  await getSetting(page, "Values of Pack").fill("1..10000");
  await getSetting(page, "And").selectOption("Statement independence");
  await expect.poll(() => page.workers().length).toBe(2);
  await expect(page.locator(".outcome")).toHaveAttribute("aria-busy", "false");
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, "CSV").click()]);
  const axes = ["--vary", "pack=1..10000", "--vary", "statement_independence=off,on"];
  expect(readFileSync(await download.path(), "utf8")).toBe(runDryload("sweep", await readSharedLink(page), ...axes));
  await showTab(page, "Records");
  await expect.poll(() => page.workers().length).toBe(1);
});
