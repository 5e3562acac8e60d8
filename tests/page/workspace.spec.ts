import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { crc32, deflateRawSync } from "node:zlib";
import { expect, type Locator, type Page, test } from "@playwright/test";
import {
  chooseDatabase,
  chooseMenuItem,
  decodeScenario,
  dropFile,
  dropFiles,
  expectAccessible,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  openSection,
  readScenario,
  readSharedLink,
  showTab,
} from "./driver.ts";
import { buildWideJob, FASTLOAD_JOB, SHOP_JOB } from "./sample-jobs.ts";

const SHOP_HEADLINE = "This load would fail: 2 of 12 tables lose rows";

async function openJob(page: Page, files: Record<string, string>): Promise<void> {
  await openPage(page);
  await dropFiles(page, files);
}

function getVerdict(page: Page): Locator {
  return page.locator(".job-verdict h2");
}

function getTableRow(page: Page, name: string): Locator {
  return page.locator(".table-list tr", { has: page.getByRole("rowheader").getByText(name, { exact: true }) });
}

function getFileRow(page: Page, path: string): Locator {
  return page.getByRole("list", { name: "Files" }).getByTitle(path, { exact: true });
}

function buildZip(files: Record<string, string>): Buffer {
  const encodeFields = (...fields: [byteCount: number, value: number][]) =>
    Buffer.concat(fields.map(([byteCount, value]) => Buffer.from(new Uint32Array([value]).buffer, 0, byteCount)));
  let entries = Buffer.alloc(0);
  let directory = Buffer.alloc(0);
  for (const [path, text] of Object.entries(files)) {
    const data = deflateRawSync(text);
    const name = Buffer.from(path);
    const sizes = encodeFields([4, crc32(text)], [4, data.length], [4, Buffer.byteLength(text)], [4, name.length]);
    const header = Buffer.concat([encodeFields([2, 20], [2, 0], [2, 8], [4, 0x210000]), sizes]);
    const offset = encodeFields([2, 0], [4, 0], [4, 0], [4, entries.length]);
    directory = Buffer.concat([directory, encodeFields([4, 0x02014b50], [2, 20]), header, offset, name]);
    entries = Buffer.concat([entries, encodeFields([4, 0x04034b50]), header, name, data]);
  }
  const count = Object.keys(files).length;
  const end = encodeFields([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, directory.length], [4, entries.length]);
  return Buffer.concat([entries, directory, end, Buffer.alloc(2)]);
}

test("a many-table psql job goes from a drop to its verdict, its problem and the fix", async ({ page }) => {
  await openJob(page, SHOP_JOB);
  await expect(getVerdict(page)).toHaveText(SHOP_HEADLINE);
  await expect(getSetting(page, "Database").locator("option:checked")).toHaveText("PostgreSQL");
  await expect(page.locator(".says")).toContainText("exit code 0");
  await expect(page.locator(".table-list tbody th")).toHaveText(["products", "reviews"]);
  await expect(getTableRow(page, "products").getByRole("cell")).toHaveText(["250", "0", "3", "247", "0", "0"]);
  const problem = page.locator(".diagnostics > li").first();
  await expect(problem).toContainText("sku (22001)3 recordsfirst at line 25 of products.csv");
  await expect(problem.locator("mark")).toHaveText("ZEB-LEGACY-24");
  await expect(getFileRow(page, "products.csv")).toContainText("data for products");
  await expect(getFileRow(page, "notes.txt")).toContainText("not used");
  await expect(page.getByText("Error rate")).toHaveCount(0);
  expect(await readScenario(page)).not.toMatch(/bteq|pack|setup/);

  await getButton(page, "line 25 of products.csv").click();
  await expect(page.locator(".inspector")).toContainText("Record 24 is bad");
  await page.keyboard.press("Escape");
  await getButton(page, "10 other tables without a problem").click();
  await expect(page.locator(".table-list tbody th")).toHaveCount(12);
  await openSection(page, "Steps");
  await expect(getSetting(page, "Step").locator("option")).toHaveText([
    "1 schema.sql",
    "2 load.sql → customers and 11 more",
  ]);
  await getButton(page, /^Widen sku to 14/).click();
  await expect(getVerdict(page)).toHaveText("This load would pass");
  await expectActualCounts(page, "1,920", "0", "0");
});

test("a FastLoad job asks for its variable and its file, and then gives its verdict", async ({ page }) => {
  const { "accounts.txt": records, ...scripts } = FASTLOAD_JOB;
  await openJob(page, scripts);
  await expect(page.getByRole("alert").first()).toContainText("This job needs 1 variable");
  await expect(getVerdict(page)).toHaveCount(0);
  await expectAccessible(page);
  await getSetting(page, "STAGE").fill("stg");
  await getButton(page, "Check the job").click();
  await expect(page.getByRole("alert")).toHaveText(/^This job needs 1 fileIt reads accounts.txt/);
  await expect(getFileRow(page, "accounts.txt")).toContainText("missing");
  await getSetting(page, "Choose the file…").setInputFiles({
    name: "today.txt",
    mimeType: "text/plain",
    buffer: Buffer.from(records),
  });
  await expect(getVerdict(page)).toHaveText("This load would fail: stg.accounts loses rows");
  await expectActualCounts(page, "98", "2", "0");
  await expect(page.locator(".says")).toContainText("FastLoad reports");
  await expect(page.locator(".diagnostics mark").first()).toHaveText("n/a");
  await expect(page.locator(".diagnostics > li")).toHaveCount(2);
  const storage = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  expect(storage).toContain("BEGIN LOADING");
  expect(storage + decodeScenario(await readSharedLink(page))).not.toContain("hunter2");
});

test("a zip and a directory open as jobs, and Back returns to each with its own files", async ({ page }, testInfo) => {
  const zip = buildZip(Object.fromEntries(Object.entries(SHOP_JOB).map(([name, text]) => [`shop/${name}`, text])));
  await openPage(page);
  await dropFile(page, "shop.zip", zip);
  await expect(getVerdict(page)).toHaveText(SHOP_HEADLINE);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("shop.zip");

  const directory = testInfo.outputPath("fixed");
  for (const [name, text] of Object.entries({ ...SHOP_JOB, ".git/load.sql": "DROP TABLE nothing;" })) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text.replaceAll("-LEGACY", ""));
  }
  const chooser = page.waitForEvent("filechooser");
  await chooseMenuItem(page, "Open", "A directory…");
  await (await chooser).setFiles(directory);
  await expect(getVerdict(page)).toHaveText("This load would pass");
  await page.goBack();
  await expect(getVerdict(page)).toHaveText(SHOP_HEADLINE);

  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [directory], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await session.send("Input.dispatchDragEvent", { type, x: 600, y: 100, data });
  }
  await expect(getVerdict(page)).toHaveText("This load would pass");

  await dropFile(page, "cut.zip", zip.subarray(0, 500));
  await expect(page.getByRole("alert")).toContainText("cut.zip could not be extracted.");
});

test("pasted data gets a proposed table for the chosen database, which later DDL replaces", async ({ page }) => {
  await openPage(page);
  await page.evaluate(() => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "id,name\n1,<img src=x>\n2,Bo\n");
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  });
  await expect(page.getByRole("alert")).toContainText("Which database is this for?");
  await expect(page.locator(".truth")).toHaveCount(0);
  await expectAccessible(page);
  await chooseDatabase(page, "PostgreSQL");
  await expect(page.locator(".job-verdict")).toContainText("The table is a proposal");
  await expectActualCounts(page, "2", "0", "0");
  await dropFile(page, "people.sql", "CREATE TABLE people (id integer, name varchar(5));");
  await expect(getVerdict(page)).toHaveText("This load would fail: people loses rows");
  await expect(page.locator(".diagnostics mark")).toHaveText("<img src=x>");
  await getSetting(page, "Database").selectOption("Teradata");
  await expect(getVerdict(page)).toHaveText("This load would fail: people gets altered values");
  await expect(page.locator("main img")).toHaveCount(0);
});

test("a slow run can be stopped and run again, and its steps keep to the job's database", async ({ page }) => {
  await openPage(page);
  // The worker never gets a request for a run, until the flag is cleared.
  await page.evaluate(() => {
    const post = Worker.prototype.postMessage;
    Object.assign(window, { dropsRuns: true });
    Worker.prototype.postMessage = function (this: Worker, ...args: unknown[][]) {
      if (args[0][0] !== "run" || !Reflect.get(window, "dropsRuns")) Reflect.apply(post, this, args);
    } as typeof post;
  });
  await dropFiles(page, { "t.sql": "CREATE MULTISET TABLE t (id INTEGER);", "t.csv": "id\n1\n" });
  await expect(page.getByText("Checking the job…")).toBeVisible();
  await getButton(page, "Stop").click();
  await expect(page.getByText(/Checking the job…|Working…/)).toHaveCount(0);
  await page.evaluate(() => Object.assign(window, { dropsRuns: false }));
  await getButton(page, "Run again").click();
  await expectActualCounts(page, "1", "0", "0");
  await openSection(page, "Steps");
  await expect(getSetting(page, "Tool").locator("optgroup")).toHaveAttribute("label", "Teradata");
});

test("the user changes what a file is taken for", async ({ page }) => {
  await openJob(page, {
    "schema.sql": "CREATE TABLE a (id serial); CREATE TABLE b (id serial);",
    "cleanup.sql": "DELETE FROM c;",
    "extract.csv": "id\n1\n2\n",
  });
  await expect(getVerdict(page)).toHaveText("This load would fail: an error in its scripts");
  await getFileRow(page, "cleanup.sql").click();
  await getSetting(page, "Use as").selectOption("Not used");
  await expect(page.locator(".job-verdict")).toContainText("loads no records");
  await expect(page.locator(".job-verdict")).toContainText("extract.csv is not loaded.");
  await getFileRow(page, "extract.csv").click();
  await getSetting(page, "Use as").selectOption("b");
  await expect(getTableRow(page, "b").getByRole("cell").first()).toHaveText("2");
  await expect(getVerdict(page)).toHaveText("This load would pass");
  await getButton(page, "Undo").click();
  await expect(page.locator(".job-verdict")).toContainText("loads no records");
});

test("a draft of a job asks for its files again and keeps its fixes, and its link has no real value", async ({
  page,
  browser,
}) => {
  const seed = `CREATE TABLE zones (id integer PRIMARY KEY, name text);
CREATE TABLE owners (id integer PRIMARY KEY, name text);
COPY zones FROM stdin;\n6\tZebulon\n\\.\nINSERT INTO owners VALUES (735735, 'Zebulon');\n`;
  const files = { ...SHOP_JOB, "seed.sql": seed };
  const headline = "This load would fail: 2 of 14 tables lose rows";
  await openJob(page, files);
  await expect(getVerdict(page)).toHaveText(headline);
  const link = await readSharedLink(page);
  const storage = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  expect(storage + decodeScenario(link)).not.toMatch(/Zebulon|ZEB|735735/);
  expect(decodeScenario(link)).not.toContain("notes.txt");
  const recipientPage = await browser.newPage();
  await recipientPage.goto(link);
  await expect(getVerdict(recipientPage)).toHaveText(headline);
  await expectActualCounts(recipientPage, "1,642", "33", "247");

  await getButton(page, /^Widen sku/).click();
  await expect(getVerdict(page)).toHaveText("This load would pass");
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("This job needs 13 files");
  await dropFiles(page, files);
  await expect(getVerdict(page)).toHaveText("This load would pass");
  await expect(page.getByRole("alert")).toContainText("schema.sql has not changed, so your edits to it were kept.");
  await dropFile(page, "schema.sql", SHOP_JOB["schema.sql"].replace("(8)", "(9)"));
  await expect(getVerdict(page)).toHaveText(headline);
  await expect(page.getByRole("alert")).toContainText("schema.sql has changed, and replaces your edits to it.");
});

test("a job of 300 tables shows the three that fail, and finds any other", async ({ page }) => {
  await openJob(page, buildWideJob(300));
  await expect(getVerdict(page)).toHaveText("This load would fail: 3 of 300 tables lose rows");
  await expect(page.locator(".table-list tbody th")).toHaveText(["t100", "t200", "t300"]);
  await getButton(page, "297 other tables without a problem").click();
  await expect(page.locator(".table-list tbody th")).toHaveCount(300);
  for (const selector of [".job-verdict", ".truth", "[role=tablist]", ".scenario .section >> nth=-1"]) {
    await expect(page.locator(selector)).toBeInViewport({ ratio: 1 });
  }
  await getSetting(page, "Filter the tables").fill("t257");
  await getTableRow(page, "t257").getByRole("button", { name: "2" }).click();
  await expect(page.getByRole("table", { name: "Rows of t257" })).toBeVisible();
  await getSetting(page, "Filter the files").fill("t257");
  await expect(page.getByRole("list", { name: "Files" }).getByRole("listitem")).toHaveCount(1);
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 360],
] as const) {
  test(`axe reports no violation in a job, ${colorScheme} at ${width} px`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 720 });
    await openJob(page, SHOP_JOB);
    await getButton(page, /^Widen sku/).waitFor();
    await getFileRow(page, "notes.txt").click();
    await expectAccessible(page);
    for (const title of ["Steps", "Reading options", "Break it"]) await openSection(page, title);
    await showTab(page, "Timeline");
    await page.locator(".cell").first().waitFor();
    await expectAccessible(page);
  });
}

test("the Examples menu is searched by keyboard, and the tools are grouped by database", async ({ page }) => {
  await openPage(page);
  const group = getSetting(page, "Tool").locator("optgroup[label=PostgreSQL] option");
  await expect(group.first()).toHaveText("psql");
  await getButton(page, "Examples").click();
  await page.keyboard.type("no such thing");
  await expect(page.getByRole("menuitem")).toHaveText(["No example matches"]);
  await getSetting(page, "Search the examples").fill("TWICE tpump");
  await expect(page.getByRole("menuitem")).toHaveCount(1);
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/#example=tpump-not-robust/);
});

test("a parent precedes the children that it fails, and a date format is its first problem", async ({ page }) => {
  await openJob(page, {
    "schema.sql":
      "CREATE TABLE users (id serial PRIMARY KEY, born date); CREATE TABLE carts (id int REFERENCES users);",
    "users.csv": "id,born\nx,01.01.2000\n1,02.01.2000\n2,13.01.2000\n",
    "carts.csv": "id\n1\n1\n2\n2\n",
  });
  await expect(page.locator(".table-list tbody th")).toHaveText(["users", "carts"]);
  await expect(page.locator(".diagnostics > li").first()).toContainText("Read dates as DD.MM.YYYY");
});

test("a missing file leaves the list once no script names it", async ({ page }) => {
  await openJob(page, { "load.sql": "CREATE TABLE t (id int);\n\\copy t FROM absent.csv CSV\n" });
  await expect(getFileRow(page, "absent.csv")).toBeVisible();
  await getFileRow(page, "load.sql").click();
  await page.locator(".cm-content").fill("CREATE TABLE t (id serial);\n-- \\copy t FROM absent.csv CSV\n");
  await expect(getVerdict(page)).toContainText("loads no records");
  await expect(getFileRow(page, "absent.csv")).toHaveCount(0);
});
