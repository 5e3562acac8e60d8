import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, type Locator, type Page, test } from "@playwright/test";
import { dropFiles, expectAccessible, getButton, openPage, waitUntilIdle } from "./driver.ts";

/** PGlite compiles its modules and runs initdb. */
const POSTGRES_TIMEOUT = { timeout: 80_000 };

const TRIGGER_JOB = {
  "schema.sql": `CREATE TABLE payments (id integer PRIMARY KEY, amount numeric);
CREATE FUNCTION check_amount() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.amount < 0 THEN RAISE EXCEPTION 'negative amount in payment %', NEW.id; END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER check_amount BEFORE INSERT ON payments FOR EACH ROW EXECUTE FUNCTION check_amount();
`,
  "load.sql": "\\set ON_ERROR_STOP on\n\\copy payments FROM 'payments.csv' CSV HEADER\n",
  "payments.csv": "id,amount\n1,10\n2,-5\n3,7\n",
};

async function startConfirmation(page: Page, files: Record<string, string | Buffer>): Promise<Locator> {
  await dropFiles(page, files);
  await getButton(page, "Confirm on real PostgreSQL").click();
  return page.getByRole("dialog", { name: "On real PostgreSQL" });
}

function getFigures(dialog: Locator, label: string): Locator {
  return dialog.getByRole("row", { name: label }).getByRole("cell");
}

test("PostgreSQL catches a trigger that rejects a row", async ({ page, baseURL }) => {
  const urls: string[] = [];
  page.context().on("request", (request) => urls.push(request.url()));
  await openPage(page);
  await dropFiles(page, TRIGGER_JOB);
  await expect(page.locator(".job-verdict")).toContainText("Inconclusive");
  expect(urls.filter((url) => /postgres|pglite/.test(url))).toEqual([]);
  await getButton(page, "Confirm on real PostgreSQL").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("differs from the dry run's. Trust PostgreSQL.", POSTGRES_TIMEOUT);
  await expect(getFigures(dialog, "Rows of payments")).toHaveText(["3", "0"]);
  await expect(getFigures(dialog, "Exit code of step 2")).toHaveText(["0", "3"]);
  const errors = dialog.getByRole("region", { name: "PostgreSQL's errors" });
  await expect(errors).toContainText('negative amount in payment 2 (COPY payments, line 3: "2,-5")load.sql, line 2');
  await expectAccessible(page);
  expect(urls.filter((url) => !url.replace("blob:", "").startsWith(new URL(baseURL ?? "").origin))).toEqual([]);
});

test("psql's own behaviour gives the dry run's result", async ({ page }) => {
  const script = `CREATE DATABASE shop;
\\c shop
\\encoding LATIN1
CREATE EXTENSION IF NOT EXISTS "uuid-ossp";
CREATE SCHEMA sales;
CREATE TABLE sales.towns (name varchar(4) PRIMARY KEY);
\\set ON_ERROR_ROLLBACK on
BEGIN;
INSERT INTO sales.towns VALUES ('café');
INSERT INTO sales.towns VALUES ('Paris');
COPY sales.towns FROM stdin;
Léon
\\.
COMMIT;
\\encoding UTF8
\\copy sales.towns TO 'towns.txt'
CREATE TABLE copies (name text);
\\copy copies FROM 'towns.txt'
SELECT 'CREATE TABLE extra (id integer)' \\gexec
\\set AUTOCOMMIT off
INSERT INTO copies VALUES ('lost');
`;
  await openPage(page);
  const dialog = await startConfirmation(page, { "load.sql": Buffer.from(script, "latin1") });
  await expect(dialog).toContainText("PostgreSQL agrees with the dry run.", POSTGRES_TIMEOUT);
  await expect(getFigures(dialog, "Rows of sales.towns")).toHaveText(["2", "2"]);
  await expect(getFigures(dialog, "Rows of copies")).toHaveText(["2", "2"]);
  await expect(getFigures(dialog, "Rows of extra")).toHaveText(["0", "0"]);
  await expect(getFigures(dialog, "Errors with code 22001")).toHaveText(["1", "1"]);
});

test("a statement that never ends is cancelled", async ({ page }) => {
  await openPage(page);
  const script = "\\echo start\nCREATE TABLE t (id integer);\nDO $$ BEGIN LOOP END LOOP; END $$;\n";
  const dialog = await startConfirmation(page, { "load.sql": script });
  await expect(dialog).toContainText("Running command", POSTGRES_TIMEOUT);
  const closed = new Promise((resolve) => page.workers().at(-1)?.on("close", resolve));
  await getButton(page, "Cancel").click();
  await closed;
  await expect(dialog).toContainText("Cancelled.");
  await expect(getButton(page, "Run again")).toBeFocused();
});

test("a shell command is refused, and not skipped", async ({ page }) => {
  await openPage(page);
  const dialog = await startConfirmation(page, { "load.sql": "CREATE TABLE t (id serial);\n\\! date\n" });
  await expect(dialog).toContainText("Nothing is confirmed. load.sql, line 2: psql's \\! is not simulated.");
});

test("a download that fails is reported", async ({ page }) => {
  await page.context().route("**/pglite.data", (route) => route.abort());
  await openPage(page);
  await expect(await startConfirmation(page, TRIGGER_JOB)).toContainText("Nothing is confirmed.", POSTGRES_TIMEOUT);
});

test("the single file and the service worker go without PGlite", async ({ page }) => {
  expect(readFileSync("dist/sw.js", "utf8")).not.toMatch(/postgres|pglite|initdb/);
  await page.goto(String(pathToFileURL(resolve("dist/dryload.html"))));
  await waitUntilIdle(page);
  await expect(await startConfirmation(page, TRIGGER_JOB)).toContainText("This single file does not include PGlite.");
});
