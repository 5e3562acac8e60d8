// Timing the real page.

import type { Browser, Page } from "@playwright/test";
import { buildLinkFragment, openPage, waitUntilComplete, waitUntilIdle } from "../tests/page/driver.ts";

export function computeMedian(values: number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1];
}

export function formatMs(time: number): string {
  return `${Math.round(time).toLocaleString("en")} ms`;
}

/** From the input event that `action` causes until `container` changes, and then has `count` descendants that match `selector`. */
export async function measureTimeToChange(
  page: Page,
  action: () => Promise<void>,
  container: string,
  selector = "*",
  count = 1,
): Promise<number> {
  const timer = await page.evaluateHandle(
    ({ container, selector, count }) => ({
      elapsed: new Promise<number>((resolve) => {
        let start = 0;
        addEventListener("input", () => (start = performance.now()), { capture: true, once: true });
        const element = document.querySelector(container) as Element;
        new MutationObserver(() => {
          if (element.querySelectorAll(selector).length >= count) resolve(performance.now() - start);
        }).observe(element, { subtree: true, childList: true, characterData: true });
      }),
    }),
    { container, selector, count },
  );
  await action();
  return timer.evaluate((timer) => timer.elapsed);
}

export async function measureTimeToCounts(
  page: Page,
  action: () => Promise<void>,
  waitsUntilIdle = true,
): Promise<number> {
  const elapsed = await measureTimeToChange(page, action, ".counts-panel");
  if (!waitsUntilIdle) return elapsed;
  await waitUntilIdle(page);
  // The next edit should not queue behind this one's windows, findings and advice.
  await page.waitForTimeout(Math.max(400, 2 * elapsed));
  return elapsed;
}

/** A fresh page that has loaded the file, and how long that took. */
export async function loadDataFile(
  browser: Browser,
  scenario: string,
  file: string,
  waitsUntilIdle = true,
): Promise<[Page, number]> {
  const page = await browser.newPage();
  await openPage(page, buildLinkFragment(scenario));
  await waitUntilComplete(page);
  return [
    page,
    await measureTimeToCounts(
      page,
      () => page.locator(".finding input[type=file]").setInputFiles(file),
      waitsUntilIdle,
    ),
  ];
}

/** Wasm memory never shrinks, so its size is its peak. */
export function readPeakWasmMemory(page: Page): Promise<number> {
  return page.workers()[0].evaluate<number>("glueExports.initSync().memory.buffer.byteLength");
}
