import { expect, test } from "@playwright/test";
import { dropFiles, expectAccessible, getButton, openPage, showTab } from "./driver.ts";

const TERADATA_JOB = {
  "load.btq": `CREATE SET TABLE parts (id INTEGER NOT NULL, name VARCHAR(4), price DECIMAL(4,1)) UNIQUE PRIMARY INDEX (id);
.IMPORT VARTEXT '|' FILE = parts.txt
.REPEAT *
USING (a VARCHAR(9), b VARCHAR(9), c VARCHAR(9)) INSERT INTO parts VALUES (:a, :b, :c);
`,
  "parts.txt": "1|nut|1\n2|washer|1\n3|pin|0.25\n",
};

test("the records and values that would differ in PostgreSQL are listed", async ({ page }) => {
  await openPage(page);
  await dropFiles(page, TERADATA_JOB);
  await expect(page.locator(".job-verdict")).toBeVisible();
  await showTab(page, "What if…");
  await getButton(page, "Another database?").click();
  await getButton(page, "PostgreSQL").click();
  const view = page.locator(".migration");
  await expect(view).toContainText("2 of 3 records would differ in PostgreSQL.");
  await expect(view.getByRole("row", { name: "Line 2" }).getByRole("cell")).toHaveText(["wash", "rejected"]);
  await expect(view.getByRole("row", { name: "Line 3" }).getByRole("cell")).toHaveText(["0.2", "0.3"]);
  await view.getByText("Translated DDL").click();
  await expect(view.locator("pre")).toContainText("PRIMARY KEY (id)");
  await expectAccessible(page);
  await getButton(page, "Line 2").click();
  await expect(page.getByRole("region", { name: "Selected record" })).toContainText("Record 2");
});
