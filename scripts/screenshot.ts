// Takes the README's picture: a psql job of twelve tables, of which two lose rows.

import { test } from "@playwright/test";
import { dropFiles, getButton, openPage, waitUntilIdle } from "../tests/page/driver.ts";
import { SHOP_JOB } from "../tests/page/sample-jobs.ts";

test("screenshot", async ({ page }) => {
  await openPage(page);
  await dropFiles(page, SHOP_JOB);
  await getButton(page, /^Widen sku/).waitFor();
  await page.getByRole("tabpanel").getByText("400 stored").waitFor();
  await waitUntilIdle(page);
  await page.screenshot({ path: "docs/screenshot.png" });
});
