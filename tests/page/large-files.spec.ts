import { writeFileSync } from "node:fs";
import { expect, type Page, type TestInfo, test } from "@playwright/test";
import { buildLinkFragment, expectActualCounts, openPage, waitUntilComplete } from "./driver.ts";

const RECORD_COUNT = 200_000;
const SCENARIO = `format = 1
setup = "CREATE TABLE t (code VARCHAR(9) NOT NULL PRIMARY KEY, qty INTEGER, note VARCHAR(200));"
source.data.file = "data.csv"
[[step]]
tool = "pgloader"
source = "data"
table = "t"
`;

/** Writes 20 MB. In each 1,000 records, one is a duplicate and one has a bad number. Every tenth spans lines. */
function writeLargeFile(testInfo: TestInfo): string {
  const formatRecord = (index: number) => {
    const note = index % 10 === 0 ? `"a\nb,1,${"c".repeat(90)}\nd"` : "n".repeat(90);
    return `c${index % 1000 === 1 ? index - 1 : index},${index % 1000 === 2 ? "x" : 1},${note}\n`;
  };
  const path = testInfo.outputPath("data.csv");
  writeFileSync(
    path,
    `code,qty,note\n${Array.from({ length: RECORD_COUNT }, (_, index) => formatRecord(index)).join("")}`,
  );
  return path;
}

/** Gives the engine two helpers, and makes it wait for the first of their replies, which it otherwise never does. */
async function observeHelpers(page: Page, helperSource?: string): Promise<void> {
  await page.workers()[0].evaluate((helperSource) => {
    Object.defineProperty(navigator, "hardwareConcurrency", { value: 4 });
    const observed = { resultCount: 0, terminatedCount: 0 };
    const firstEvent = Promise.withResolvers();
    const post = MessagePort.prototype.postMessage;
    MessagePort.prototype.postMessage = function (this: MessagePort, ...args: unknown[]) {
      firstEvent.promise.then(() => Reflect.apply(post, this, args));
    };
    class ObservedWorker extends Worker {
      constructor(url: string) {
        super(helperSource ? URL.createObjectURL(new Blob([helperSource])) : url);
        this.addEventListener("error", firstEvent.resolve);
        this.addEventListener("message", ({ data }) => {
          observed.resultCount += Number(data[2] instanceof Uint8Array);
          if (Array.isArray(data)) firstEvent.resolve(undefined);
        });
      }
      override terminate() {
        observed.terminatedCount++;
        super.terminate();
      }
    }
    Object.assign(globalThis, { observed, Worker: ObservedWorker });
  }, helperSource);
}

async function loadLargeFile(page: Page, testInfo: TestInfo, helperSource?: string) {
  await openPage(page, buildLinkFragment(SCENARIO));
  await waitUntilComplete(page);
  const [engine] = page.workers();
  await observeHelpers(page, helperSource);
  await page.locator(".finding input[type=file]").setInputFiles(writeLargeFile(testInfo));
  await expectActualCounts(page, "199,600", "400", "0");
  return engine.evaluate<{ resultCount: number; terminatedCount: number }>("observed");
}

test("helper workers prepare parts of a large file, and are then stopped", async ({ page }, testInfo) => {
  const { resultCount, terminatedCount } = await loadLargeFile(page, testInfo);
  expect(resultCount).toBeGreaterThan(0);
  expect(terminatedCount).toBe(2);
});

test("a helper worker that fails changes no count", async ({ page }, testInfo) => {
  expect(await loadLargeFile(page, testInfo, "throw new Error('failed')")).toEqual({
    resultCount: 0,
    terminatedCount: 2,
  });
});
