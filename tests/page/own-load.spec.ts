import { readFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import {
  buildLinkFragment,
  chooseDatabase,
  chooseMenuItem,
  decodeScenario,
  dropFile,
  dropFiles,
  expectActualCounts,
  getButton,
  getSetting,
  openPage,
  openSection,
  readScenario,
  showTab,
  waitUntilIdle,
} from "./driver.ts";

const SHOW_TABLE = `CREATE MULTISET TABLE sales.orders ,FALLBACK , NO BEFORE JOURNAL, CHECKSUM = DEFAULT (
  order_id INTEGER NOT NULL,
  customer VARCHAR(30) CHARACTER SET LATIN NOT CASESPECIFIC,
  ordered DATE FORMAT 'YYYY-MM-DD',
  qty SMALLINT COMPRESS (1 ,2 ))
UNIQUE PRIMARY INDEX ( order_id );`;

const SCRIPT = `.LOGON prod/etl,hunter2
.SET ERRORLEVEL UNKNOWN SEVERITY 0
.IMPORT VARTEXT '|' FILE=/landing/orders.txt, SKIP=2
.QUIET ON
.REPEAT * PACK 100
USING (order_id VARCHAR(10), customer VARCHAR(40), ordered VARCHAR(10), qty VARCHAR(6))
INSERT INTO sales.orders VALUES (:order_id, :customer, CAST(:ordered AS DATE FORMAT 'DD/MM/YYYY'), :qty);
.QUIT
`;

const HEADER = "\uFEFFNightly orders\r\norder_id|customer|ordered|qty\r\n";
const isBad = (number: number) => number % 2500 === 7 || number % 10_000 === 4321;

function formatRecord(number: number): string {
  const customer = number % 10_000 === 4321 ? '"Zebulon|Sons"' : `Zebulon ${number % 977}`;
  return `${800_000 + number}|${customer}|${10 + (number % 19)}/03/2026|${number % 2500 === 7 ? "\\N" : number % 90}\r\n`;
}

/** Opens a scenario of the user's own, to which the files of a drop are added one by one. */
async function openOwnScenario(page: Page, files: Record<string, string>): Promise<void> {
  const scenario = `format = 1
source.s.text = ""
step = [{ tool = "bteq", source = "s", table = "t" }]`;
  await openPage(page, buildLinkFragment(scenario));
  for (const [name, text] of Object.entries(files)) await dropFile(page, name, text);
}

async function exportFile(page: Page, item: RegExp): Promise<Buffer> {
  const download = page.waitForEvent("download");
  await chooseMenuItem(page, "Export", item);
  return readFileSync(await (await download).path());
}

test("a load with exit code 0 and missing rows shows the cause, exports the rows and redacts its link", async ({
  page,
  browser,
}) => {
  const requests: string[] = [];
  page
    .context()
    .on("request", (request) => requests.push(`${request.method()} ${request.url()} ${request.postData()}`));
  const numbers = Array.from({ length: 50_000 }, (_, index) => index + 1);
  await openPage(page);
  await dropFiles(page, {
    "orders.txt": HEADER + numbers.map(formatRecord).join(""),
    "load.bteq": SCRIPT,
    "orders.sql": SHOW_TABLE,
  });
  await expectActualCounts(page, "47,500", "25", "2,475");
  await expect(page.locator(".says")).toContainText("exit code 0");
  const patterns = page.getByLabel("Tables of the job");
  await expect(patterns).toContainText(
    "20 records have \\N for NULL in qty, and it is rejected. In the script, write NULLIF(:qty, '\\N').",
  );
  await expect(patterns).toContainText("Line 4,323 and 4 other lines have a field in quotes");
  await page.getByText("The lines of 1 file").click();
  await expect(page.getByText("orders.txt has 50,002 lines: 50,000 records, 2 skipped.")).toBeVisible();

  await showTab(page, "Records");
  await getSetting(page, "Search the records").fill("802550");
  await expect(page.getByRole("table", { name: "Records" })).toContainText(
    "It shared request 26 of step 2 with record 2,507",
  );
  await expect(page.getByRole("table", { name: "Records" }).getByRole("button")).toHaveAccessibleName("Record 2,550");

  const failedPacks = new Set(numbers.filter(isBad).map((number) => Math.ceil(number / 100)));
  const missing = numbers.filter((number) => failedPacks.has(Math.ceil(number / 100)) && !isBad(number));
  expect((await exportFile(page, /never arrived/)).toString()).toBe(HEADER + missing.map(formatRecord).join(""));
  expect((await exportFile(page, /Bad records/)).toString()).toBe(
    HEADER + numbers.filter(isBad).map(formatRecord).join(""),
  );
  const ticket = (await exportFile(page, /ticket/)).toString();
  expect(ticket).toContain("| orders.txt | 50,000 | 47,500 | 25 | 2,475 |");

  await getButton(page, "Share").click();
  await expect(page.getByRole("dialog")).toContainText("synthetic ones replace them");
  await expect(page.getByLabel("What remains in the SQL")).toContainText(".LOGON prod/etl");
  const link = await getSetting(page, "Link").inputValue();
  await getButton(page, "Copy link").click();
  await page.keyboard.press("Escape");
  expect(link.length).toBeLessThan(2000);
  await expect(page).toHaveURL(/#private=/);
  const recipientPage = await browser.newPage();
  await recipientPage.goto(link);
  await expectActualCounts(recipientPage, "47,500", "25", "2,475");

  await getButton(page, /^Read \\N as NULL/).click();
  await expectActualCounts(page, "49,500", "5", "495");
  await getButton(page, /Add .SET STATEMENTINDEPENDENCE ON/).click();
  await expectActualCounts(page, "49,995", "5", "0");
  await showTab(page, "SQL");
  await getButton(page, "Run the query").click();
  await expect(page.getByLabel("Answer")).toContainText("49995");

  const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  // A hexadecimal draft name may contain the digits of an order number.
  for (const text of [decodeScenario(link), ticket.split("[Open")[0], stored])
    expect(text).not.toMatch(/Zebulon|(?<![\da-f])80\d{4}|hunter2/);
  // Nothing is asked of any server but the page's own files, by their fixed names.
  const pageAssetPattern =
    /^GET (blob:\S+|http:\/\/127\.0\.0\.1:\d+\/dist\/((assets-\d+\/)?[a-z_-]+(\.(all|\d+))?\.\w+)?) null$/;
  expect(requests.filter((request) => !pageAssetPattern.test(request))).toEqual([]);
  expect(requests.some((request) => request.includes("console_bg.wasm"))).toBe(true);
});

test("the console loads on demand, follows the cursor, and can cancel an unbounded query", async ({ page }) => {
  await openPage(page, "#example=position&tab=sql");
  await getSetting(page, "Pack").fill("1");
  await getSetting(page, "Query").fill(
    "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n",
  );
  await getButton(page, "Run the query").click();
  await getButton(page, "Stop the query").click();
  await getSetting(page, "Query").fill("SELECT count(*) AS n, '<b>' FROM orders");
  await getButton(page, "Run the query").click();
  await expect(page.getByLabel("Answer").getByRole("cell")).toHaveText(["95", "<b>"]);
  // The first query loaded one column.
  await getSetting(page, "Query").fill("SELECT count(qty) FROM orders");
  await getButton(page, "Run the query").click();
  await expect(page.getByLabel("Answer").getByRole("cell")).toHaveText(["95"]);
  await getSetting(page, "Moment").fill("4");
  await expect(page.getByLabel("Answer")).toContainText("from before the last change");
  await getButton(page, "Run the query").click();
  await expect(page.getByLabel("Answer").getByRole("cell").first()).toHaveText("3");
  expect((await exportFile(page, /tables and the ledger/)).subarray(0, 15).toString()).toBe("SQLite format 3");

  await getButton(page, "Share").click();
  const otherPage = await page.context().newPage();
  await otherPage.goto(await getSetting(page, "Link").inputValue());
  await expect(getSetting(otherPage, "Query")).toHaveValue(/count/);
  await expect(otherPage.getByLabel("Answer")).toContainText("SQLite, over the rows");
  await waitUntilIdle(otherPage);
  expect(otherPage.workers()).toHaveLength(1);
});

test("a file without DDL gets a table, and a parent's rows are requested", async ({ page }) => {
  await openPage(page);
  await dropFile(page, "people.csv", 'name;town\n"Ann; Lee";Oslo\nBo;Lima\n');
  await chooseDatabase(page, "Teradata");
  await expectActualCounts(page, "2", "0", "0");
  // BTEQ would take the quotes for data.
  expect(await readScenario(page)).toContain("clean = true");
  await dropFile(
    page,
    "t.sql",
    "CREATE TABLE towns (town VARCHAR(9) NOT NULL PRIMARY KEY);\nCREATE TABLE people (name VARCHAR(9), town VARCHAR(9) REFERENCES towns);",
  );
  await expectActualCounts(page, "0", "2", "0");
  await getSetting(page, "Choose the rows of towns…").setInputFiles({
    name: "x.csv",
    mimeType: "text/csv",
    buffer: Buffer.from("town\nOslo\nLima\n"),
  });
  await expectActualCounts(page, "4", "0", "0");
});

test("several tables, each with its own files, and an export that loads as a next step", async ({ page }) => {
  await openPage(page);
  await dropFiles(page, {
    "sales.sql": "CREATE TABLE sales (id INTEGER, shop INTEGER REFERENCES shops (id), sold DATE);",
    "shops.sql": "CREATE TABLE notes (n INTEGER);\nCREATE TABLE shops (id INTEGER NOT NULL PRIMARY KEY);",
    "notes.csv": "n\n1\n",
    "sales.csv": "id,shop,sold\n1,1,31.01.2026\n2,9,31.01.2026\n",
    "shops.csv": "id\n1\n",
  });
  await chooseDatabase(page, "Teradata");
  await getButton(page, /^Read dates as DD.MM.YYYY/).click();
  await expectActualCounts(page, "3", "1", "0");
  const rejects = await exportFile(page, /Bad records/);
  await dropFile(page, "sales.rejects.csv", rejects.toString().replace(",9,", ",1,"));
  await expectActualCounts(page, "4", "0", "0");
});

test("a file dropped again while the scenario is invalid is used once it is valid", async ({ page }) => {
  await openPage(page);
  await dropFiles(page, { "t.sql": "CREATE TABLE t (id INTEGER);", "t.csv": "id\n1\n" });
  await chooseDatabase(page, "Teradata");
  await expectActualCounts(page, "1", "0", "0");
  await openSection(page, "Steps");
  const pack = await getSetting(page, "Pack").inputValue();
  await getSetting(page, "Pack").fill("many");
  await dropFile(page, "t.csv", "id\n1\n2\n");
  await waitUntilIdle(page);
  await getSetting(page, "Pack").fill(pack);
  await expectActualCounts(page, "2", "0", "0");
});

test("a script finds a file that was dropped before it", async ({ page }) => {
  await openPage(page);
  await dropFiles(page, { "t.sql": "CREATE TABLE t (id INTEGER);", "t.csv": "id\n1\n2\n" });
  await chooseDatabase(page, "Teradata");
  await expectActualCounts(page, "2", "0", "0");
  await dropFile(
    page,
    "t.bteq",
    ".IMPORT VARTEXT FILE = t.csv, SKIP = 1\nUSING (a VARCHAR(9)) INSERT INTO t VALUES (:a);",
  );
  await expect(page.locator(".truth .figures")).toHaveText("1 stored0 bad0 good but lost1 not sent");
});

test("a scenario that does not run never shows the result of the one before", async ({ page }) => {
  await openPage(page);
  await dropFile(page, "other.toml", "format = 1\nsetup = 'CREATE TABL'\n");
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(page.locator(".truth .figures")).toHaveCount(0);
});

test("a script named .txt is a script, and its password reaches no export", async ({ page }) => {
  await openPage(page);
  const script = Buffer.from(`\uFEFF${SCRIPT}`, "utf16le");
  await dropFiles(page, { "orders.txt": HEADER + formatRecord(1), "load.txt": script, "tables.txt": SHOW_TABLE });
  await expectActualCounts(page, "1", "0", "0");
  expect((await exportFile(page, /Every record/)).toString() + (await page.content())).not.toContain("hunter2");
});

test("a second DDL file is added, and a drop after a reload keeps the fixes", async ({ page }) => {
  const files = {
    "sales.sql": "CREATE TABLE sales (shop INTEGER REFERENCES shops (id), sold DATE, note VARCHAR(2));",
    "sales.csv": "shop,sold,note\n1,31.01.2026,long\n",
  };
  await openOwnScenario(page, files);
  await dropFile(
    page,
    "shops.sql",
    "CREATE TABLE shops (id INTEGER NOT NULL PRIMARY KEY); INSERT INTO shops VALUES (1);",
  );
  await getButton(page, /^Read dates as DD.MM.YYYY/).click();
  await expectActualCounts(page, "1", "0", "0");
  await openSection(page, "Table");
  const setup = getSetting(page, "SQL that sets up the tables");
  await expect(setup).toHaveValue(/CREATE TABLE shops.*CREATE TABLE sales/s);
  await setup.fill((await setup.inputValue()).replace("VARCHAR(2)", "VARCHAR(9)"));
  await page.waitForFunction(() => JSON.stringify([localStorage, sessionStorage]).includes("VARCHAR(9)"));
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("This scenario reads sales.csv");
  await dropFiles(page, files);
  await expectActualCounts(page, "1", "0", "0");
  await expect(page.getByRole("alert")).toContainText("sales did not change in sales.sql, so your edits were kept.");
  await openSection(page, "Table");
  await expect(setup).toHaveValue(/VARCHAR\(9\)/);
  await dropFile(page, "sales.sql", files["sales.sql"].replace("(2)", "(5)"));
  await expect(setup).toHaveValue(/CREATE TABLE shops.*VARCHAR\(5\)/s);
  await expect(page.getByRole("alert")).toContainText("sales.sql replaced the earlier SQL of sales");
});

test("a change of tool leaves the user's DDL unchanged, and rewrites it on request", async ({ page }) => {
  const ddl = "CREATE MULTISET TABLE t (n numeric);";
  await openOwnScenario(page, { "t.sql": ddl, "t.csv": "n\n123456.78\n" });
  await expectActualCounts(page, "0", "1", "0");
  await getSetting(page, "Tool").selectOption("psql");
  await expectActualCounts(page, "1", "0", "0");
  await openSection(page, "Table");
  await expect(getSetting(page, "SQL that sets up the tables")).toHaveValue(ddl);
  await getButton(page, "Rewrite for PostgreSQL").click();
  await expect(page.getByRole("alert")).toContainText("NUMERIC without a size was DECIMAL(5,0)");
  await expectActualCounts(page, "0", "1", "0");
});

test("the form's script is called equivalent only if it is", async ({ page }) => {
  await openOwnScenario(page, {
    "t.sql": "CREATE TABLE t (id INTEGER, name VARCHAR(9));",
    "t.csv": 'id,name\n1,"Ann"\n',
  });
  // The error of the empty scenario has opened "More settings".
  await getButton(page, "Show as a script").click();
  await expect(page.getByRole("dialog")).toContainText("this script gives each the same outcome");
  await dropFile(
    page,
    "scenario.txt",
    `format = 1
setup = "CREATE TABLE t (id INTEGER, name VARCHAR(9));"
source.s = { text = "id,name\\n1,NIL\\n", null = "nil" }
step = [{ tool = "bteq", source = "s", table = "t" }]`,
  );
  await expect(page.getByRole("dialog")).toContainText("does not give the form's result. Both store 1 record");
});

test("typed records keep the rows that were already loaded", async ({ page }) => {
  await openPage(page);
  await dropFile(
    page,
    "scenario.txt",
    `format = 1
setup = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY);"
source.s = { generate = { table = "t", records = 300 }, defects = [{ kind = "already_loaded", records = [2] }] }
step = [{ tool = "bteq", source = "s", table = "t" }]`,
  );
  await expectActualCounts(page, "299", "1", "0");
  await openSection(page, "Data");
  await page.getByLabel("Where the records come from").getByText("Typed").click();
  await expectActualCounts(page, "199", "1", "0");
  await expect(page.getByRole("alert")).toContainText("Only the first 200 of 300 records were kept.");
});

test("a psql script is edited, run and stored without its credential", async ({ page }) => {
  await openPage(page);
  await dropFile(
    page,
    "scenario.toml",
    `format = 1
setup = "CREATE TABLE t (id INTEGER PRIMARY KEY);"
source.s.text = "id\\n1\\nx\\n3\\n"
step = [{ tool = "psql", source = "s", table = "t", method = "copy" }]`,
  );
  await expectActualCounts(page, "0", "1", "2");
  await openSection(page, "More settings");
  await getButton(page, "Show as a script").click();
  await expect(page.getByRole("dialog")).toContainText("this script gives each the same outcome");
  await expect(page.getByRole("dialog")).toContainText("\\copy t (id) FROM 's' WITH (FORMAT csv, HEADER");
  await page.keyboard.press("Escape");
  await dropFile(
    page,
    "script.toml",
    `format = 1
setup = "CREATE TABLE t (id INTEGER PRIMARY KEY);"
source.s.text = "id\\n1\\nx\\n3\\n4\\n"
step = [{ tool = "psql", script = '\\copy t FROM s CSV HEADER' }]`,
  );
  await expectActualCounts(page, "0", "1", "3");
  await page
    .getByRole("textbox", { name: "Script" })
    .fill("\\set password hunter2\n\\copy t FROM s (FORMAT csv, HEADER, ON_ERROR ignore)");
  await expectActualCounts(page, "3", "1", "0");
  const readStorage = () => page.evaluate(() => JSON.stringify({ ...localStorage }));
  await expect.poll(readStorage).toContain("ON_ERROR ignore");
  expect(await readStorage()).not.toContain("hunter2");
});
