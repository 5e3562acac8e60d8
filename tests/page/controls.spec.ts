import { expect, type Page, test } from "@playwright/test";
import {
  buildLinkFragment,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  openSection,
  readScenario,
  waitUntilIdle,
} from "./driver.ts";

/** Two clicks at one position, slow enough for the page to change between them. */
async function doubleClickSlowly(page: Page, name: string | RegExp): Promise<void> {
  await getButton(page, name).first().click();
  await waitUntilIdle(page);
  await expect(page.locator("[aria-disabled=true], [inert]")).toHaveCount(0);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

const THREE_FAULTS = `format = 1
setup = "CREATE TABLE t (id INTEGER);"
source.s.generate = { table = "t", records = 20 }
[[step]]
tool = "bteq"
source = "s"
table = "t"
faults = [{ kind = "deadlock", at_record = 3 }, { kind = "deadlock", at_record = 6 }, { kind = "deadlock", at_record = 9 }]`;

const THREE_HELPER_TABLES = `format = 1
setup = "CREATE SET TABLE orders (id INTEGER NOT NULL, qty INTEGER) UNIQUE PRIMARY INDEX (id);"
source.orders.generate = { table = "orders", records = 20 }
[[step]]
tool = "tpt"
source = "orders"
table = "orders"
operator = "update"
faults = [{ kind = "kill", after_record = 10 }]`;

test("Commit rate is edited from 20 to 50 through the intermediate value 0", async ({ page }) => {
  await openPage(page, "#example=position");
  await getSetting(page, "Commit rate").fill("20");
  await page.keyboard.press("Home");
  await page.keyboard.press("Delete");
  await page.keyboard.type("5");
  await expect(getSetting(page, "Commit rate")).toBeFocused();
  await getButton(page, "Every n").click();
  expect(await readScenario(page)).toContain("commit_rate = 50\n");
});

test("a number with a misplaced comma is rejected, and thousands are accepted", async ({ page }) => {
  await openPage(page, "#example=position");
  await getSetting(page, "Pack").fill("1,5");
  await expect(page.getByRole("alert")).toContainText(/must be a whole number .*not "1,5"/);
  await getSetting(page, "Pack").clear();
  await getSetting(page, "Pack").pressSequentially("1,000");
  expect(await readScenario(page)).toContain("pack = 1000\n");
  await expect(getSetting(page, "Pack")).toHaveValue("1000");

  await openSection(page, "Data");
  await getSetting(page, "Error rate, %").fill("150");
  await expect(page.getByText("must be a percentage from 0 to 100")).toBeVisible();
  await getSetting(page, "Error rate, %").fill("1,5");
  expect(await readScenario(page)).toContain("rate = 0.015");
  await expect(page).toHaveURL(/#s=/);
});

test("a name can be typed whose prefix names an existing table", async ({ page }) => {
  await openPage(page, buildLinkFragment(THREE_FAULTS));
  await openSection(page, "More settings");
  await readScenario(page);
  await page
    .getByRole("textbox", { name: "Scenario file" })
    .fill(THREE_FAULTS.replace('\ntable = "t"', '\ntable = "x"'));
  await page.getByRole("textbox", { name: "Table", exact: true }).fill("t");
  await page.keyboard.type("2");
  expect(await readScenario(page)).toContain('table = "t2"');
});

test("a simulated project and a table are renamed, one key at a time", async ({ page }) => {
  await openPage(page, "#example=etl-simulation");
  await getButton(page, "load_all").click();
  await getSetting(page, "Name").clear();
  await getSetting(page, "Name").pressSequentially("night");
  await openSection(page, "Table");
  const editor = getSetting(page, "SQL that sets up the tables");
  const setup = await editor.inputValue();
  for (const name of ["c", "", "orders", "orders_old"]) await editor.fill(setup.replace("customers", name));
  await getButton(page, "Commit").click();
  await expect(page.locator(".component")).toHaveText([
    /orders_old.*committed/,
    /products.*not run/,
    /orders.*not run/,
  ]);
  expect(await readScenario(page)).toContain('project = "night"');
});

test("a component returns from Text Data Sink with its table and operation", async ({ page }) => {
  await openPage(page, "#example=etl-simulation");
  await getButton(page, /^products/).click();
  await getSetting(page, "Operation").selectOption("upsert");
  await getButton(page, "Text Data Sink").click();
  await getSetting(page, "Text file").clear();
  await page.keyboard.type("out.txt");
  await expect(getButton(page, /^out\.txt/)).toBeVisible();
  await page.getByRole("group", { name: "Writes to" }).getByRole("button", { name: "Table" }).click();
  await expect(getSetting(page, "Table")).toHaveValue("products");
  await expect(getSetting(page, "Operation")).toHaveValue("upsert");
});

test("a double click drops one table and removes one fault, but steps twice", async ({ page }) => {
  await openPage(page, buildLinkFragment(THREE_HELPER_TABLES));
  await doubleClickSlowly(page, "Drop orders_LT");
  expect((await readScenario(page)).match(/DROP TABLE \w+/g)).toEqual(["DROP TABLE orders_LT"]);

  await openPage(page, buildLinkFragment(THREE_FAULTS));
  await openSection(page, "Faults");
  await doubleClickSlowly(page, "Remove this fault");
  await expect(getButton(page, "Remove this fault")).toHaveCount(2);

  await openPage(page, "#example=etl-simulation");
  await doubleClickSlowly(page, "Step");
  await expect(page.locator(".component b")).toHaveText(["pending", "pending", "pending"]);
});

test("a held Enter key removes one fault", async ({ page }) => {
  await openPage(page, buildLinkFragment(THREE_FAULTS));
  await openSection(page, "Faults");
  await getButton(page, "Remove this fault").last().focus();
  await page.keyboard.down("Enter");
  await expect(getButton(page, "Remove this fault")).toHaveCount(2);
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  expect((await readScenario(page)).match(/deadlock/g)).toHaveLength(2);
});

test("a fix that is about an earlier version of the scenario does nothing", async ({ page }) => {
  await openPage(page, buildLinkFragment(`${THREE_FAULTS}\nunknown_key = 1`));
  await getButton(page, "Remove it").waitFor();
  // The worker gets no more queries, so the error and its fix stay on screen.
  await page.evaluate(() => {
    Worker.prototype.postMessage = () => {};
  });
  await getSetting(page, "Pack").fill("3");
  await expect(getButton(page, "Remove it")).toBeDisabled();
  await getButton(page, "Remove it").click({ force: true });
  expect(await readScenario(page)).toContain("unknown_key");
});

test("the focus stays near a button that disappears or is disabled when pressed", async ({ page }) => {
  await openPage(page);
  await getButton(page, /Turn independence on/).press("Enter");
  await expectActualCounts(page, "2", "3", "0");
  await expect(page.locator(".findings :focus, .findings:focus")).toHaveCount(1);
  await getButton(page, "Undo").press("Enter");
  await expect(page.locator(".history")).toBeFocused();
  await page.keyboard.press("Tab");
  await expect(getButton(page, "Redo")).toBeFocused();
  await getButton(page, /^Record 4/).click();
  await getButton(page, "Close the record").press("Enter");
  await expect(page.locator(".details")).toBeFocused();
});

test("Show why and a tapped ETL project open on screen at 360 px", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 640 });
  const expectUncovered = async (name: string) => {
    await expect(getButton(page, name)).toBeInViewport({ ratio: 1 });
    const countsPanel = await page.locator(".counts-panel").boundingBox();
    expect((await getButton(page, name).boundingBox())?.y).toBeGreaterThanOrEqual(
      (countsPanel?.y ?? Number.NaN) + (countsPanel?.height ?? Number.NaN),
    );
  };
  await openPage(page, "#example=position");
  await getButton(page, "Show why").click();
  await expect(page.locator(".why")).toBeInViewport({ ratio: 1 });
  await expectUncovered("Close the record");
  await openPage(page, "#example=etl-simulation");
  for (let tapCount = 0; tapCount < 2; tapCount++) {
    await getButton(page, "load_all").click();
    await expectUncovered("Close the project");
  }
});
