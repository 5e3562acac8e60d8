import { readdirSync, readFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import {
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  runDryload,
  waitUntilComplete,
  waitUntilIdle,
} from "./driver.ts";

const EXAMPLES = "crates/scenario/scenarios";

async function expectNativeReports(page: Page): Promise<void> {
  await page.addInitScript(() => {
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (this: Worker, ...args: unknown[]) {
      Object.assign(globalThis, { engine: this });
      Reflect.apply(post, this, args);
    };
  });
  await openPage(page);
  await waitUntilComplete(page);
  for (const name of readdirSync(EXAMPLES)) {
    const report = await page.evaluate(
      async (text) => {
        const engine: Worker = Reflect.get(globalThis, "engine");
        const ask = (query: unknown): Promise<string> =>
          new Promise((resolve) => {
            engine.addEventListener("message", ({ data: [lane, answer] }) => lane === "test" && resolve(answer));
            engine.postMessage(["test", query, []]);
          });
        await ask({ RunScenario: { text, files: [] } });
        // A digest, since a million records make a log of 50 MB.
        return [
          ...new Uint8Array(
            await crypto.subtle.digest("SHA-256", new TextEncoder().encode(await ask({ GetReport: null }))),
          ),
        ];
      },
      readFileSync(`${EXAMPLES}/${name}`, "utf8"),
    );
    const native = JSON.stringify(JSON.parse(runDryload("run", `${EXAMPLES}/${name}`, "--json")));
    expect(report, name).toEqual([...new Uint8Array(await crypto.subtle.digest("SHA-256", Buffer.from(native)))]);
  }
}

test("wasm and native give the same report for every example", ({ page }) => expectNativeReports(page));

test("chunks that load on demand give the same reports", async ({ page }) => {
  await page.route("**/*.all.wasm", (route) => route.abort());
  await expectNativeReports(page);
});

test("a million records fill no more of the DOM than a few hundred, and every one can be reached", async ({ page }) => {
  await openPage(page, "#example=million");
  await getSetting(page, "Statement independence").check();
  await expectActualCounts(page, "999,000", "1,000", "0");
  const log = page.getByRole("region", { name: "Log" });
  await log.evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await expect(log.getByText("RC (return code) = 8")).toBeInViewport();
  await getSetting(page, "Go to record").fill("777777");
  await getButton(page, /^Record 777777/).click();
  await expect(log.getByText("Accepted Import Record# 777777")).toBeInViewport();
  await page.locator(".strip").click({ position: { x: 5, y: 5 } });
  await expect(getButton(page, "Zoom out")).toBeVisible();
  expect(await page.locator("*").count()).toBeLessThan(1500);
});

test("of a burst of edits, only the first and the newest are run", async ({ page }) => {
  await openPage(page, "#example=million");
  const runs = await getSetting(page, "Pack").evaluate(async (input: HTMLInputElement) => {
    const [post, runs] = [Worker.prototype.postMessage, [] as string[]];
    Worker.prototype.postMessage = function (this: Worker, message: [string, { RunScenario?: { text: string } }]) {
      runs.push(...(message[1].RunScenario?.text.match(/pack = \d+/) ?? []));
      post.call(this, message);
    };
    for (const pack of [2, 3, 4, 5, 1]) {
      input.value = String(pack);
      input.dispatchEvent(new InputEvent("input", { bubbles: true }));
      // Lets the page render, but no message arrive.
      for (let turn = 0; turn < 20; turn++) await Promise.resolve();
    }
    while (runs.at(-1) !== "pack = 1") await new Promise((later) => setTimeout(later, 20));
    return runs;
  });
  expect(runs.length).toBeLessThanOrEqual(2);
  await expectActualCounts(page, "999,000", "1,000", "0");
});

test("when the worker crashes, the page reports it and continues with the scenario", async ({ page }) => {
  await openPage(page);
  await getSetting(page, "Pack").fill("1");
  await waitUntilIdle(page);
  await page.workers()[0].evaluate("setTimeout(() => { throw new Error('died') })");
  await expect(page.getByRole("alert")).toContainText("has been restarted. Your scenario is intact.");
  await getButton(page, /^Record 2/).click();
  await expect(page.locator(".why")).toHaveText("Record 2 was stored by request 2.");
});
