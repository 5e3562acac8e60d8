import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, type Page, test } from "@playwright/test";
import { dropFiles, expectAccessible, getButton, getSetting, openPage, showTab, waitUntilIdle } from "./driver.ts";

const JOB = {
  "load.sql": `CREATE TABLE parts (id integer PRIMARY KEY, name varchar(3));
\\copy parts FROM 'parts.csv' CSV HEADER
DELETE FROM missing;
`,
  "parts.csv": "id,name\n1,nut\n2,washer\n",
};

async function openEditor(page: Page, files: Record<string, string | Buffer>): Promise<void> {
  await dropFiles(page, files);
  await showTab(page, "Script");
  await expect(page.locator(".cm-content")).toBeVisible();
}

test("each statement has its result, and an edit reruns the job", async ({ page }) => {
  const messages: string[] = [];
  const urls: string[] = [];
  page.on("console", (message) => messages.push(message.text()));
  page.on("request", (request) => urls.push(request.url()));
  await openPage(page);
  expect(urls.filter((url) => url.endsWith("editor.js"))).toEqual([]);
  await openEditor(page, JOB);
  await expect(page.locator(".cm-results span")).toHaveText(["✓", "✕", "✕"]);
  await expect(page.locator(".cm-message")).toHaveText([
    /0 stored, 1 bad, 1 good but lost; value too long/,
    /relation "missing" does not exist/,
  ]);
  await expect(page.locator(".cm-scroller")).toHaveCSS("display", "flex");
  await expectAccessible(page);
  await page.getByRole("textbox", { name: "load.sql" }).focus();
  for (const key of ["Control+Home", "End", "ArrowLeft", "ArrowLeft", "ArrowLeft", "0"]) await page.keyboard.press(key);
  await expect(page.locator(".cm-message").first()).toContainText("2 stored, 0 bad");
  // These letters are shortcuts outside a text field.
  await page.keyboard.press("End");
  await page.keyboard.type(" -- plq");
  await expect(page.locator(".cm-activeLine")).toHaveText(/varchar\(30\)\); -- plq$/);
  await expect(page.getByRole("dialog")).toHaveCount(0);
  expect(messages.filter((text) => text.includes("Content Security Policy"))).toEqual([]);
});

test("a log line leads to its statement", async ({ page }) => {
  await openPage(page);
  await dropFiles(page, JOB);
  await expect(page.locator(".job-verdict")).toBeVisible();
  await showTab(page, "Log");
  await page.locator(".log-line", { hasText: 'relation "missing" does not exist' }).click();
  await expect(page.locator(".cm-activeLine")).toHaveText("DELETE FROM missing;");
  await expect(page.getByRole("textbox", { name: "load.sql" })).toBeFocused();
});

test("a syntax error in a here-document is marked at its position in the wrapper", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 720 });
  await page.emulateMedia({ colorScheme: "dark" });
  await openPage(page);
  await openEditor(page, { "run.sh": "#!/bin/sh\nbteq <<EOF\nCREATE TABLE t (id INTEGER);\nEOF\n" });
  await expectAccessible(page);
  await page.getByRole("textbox", { name: "run.sh, from line 3" }).fill("CREATE TABLE t (id INTEGER,, b DATE);\n");
  await expect(page.locator(".cm-lineNumbers .cm-gutterElement:visible").first()).toHaveText("3");
  await expect(page.locator(".cm-culprit")).toHaveText(",");
});

test("a dump's bad field is marked, and its first edit moves it into the scenario", async ({ page }) => {
  await openPage(page);
  await openEditor(page, {
    "dump.sql": "CREATE TABLE t (a text, b integer);\nCOPY t FROM stdin;\nx\t1\ny\tmany\n\\.\n",
  });
  await expect(page.locator(".cm-culprit")).toHaveText("many");
  await page.locator(".cm-culprit").dblclick();
  await page.keyboard.type("22");
  await expect(page.locator(".cm-message")).toHaveText([/2 stored, 0 bad/]);
  await expect(page.locator(".cm-activeLine")).toHaveText("y\t22");
});

test("a record's bad field is marked in its line, and an SQL answer has whole values", async ({ page }) => {
  await openPage(page);
  await dropFiles(page, JOB);
  await expect(page.locator(".job-verdict")).toBeVisible();
  await getButton(page, "Show why").click();
  await expect(page.locator(".record-line")).toHaveText("2,washer");
  await expect(page.locator(".record-line mark")).toHaveText("washer");
  await showTab(page, "SQL");
  await getSetting(page, "Query").fill("SELECT printf('%.500c', 'x') || 'end'");
  await getButton(page, "Run the query").click();
  await expect(page.locator(".answer td")).toHaveText(`${"x".repeat(500)}end`);
  await expectAccessible(page);
});

test("the single file has the editor", async ({ page }) => {
  await page.goto(String(pathToFileURL(resolve("dist/dryload.html"))));
  await waitUntilIdle(page);
  await openEditor(page, JOB);
  await expect(page.locator(".cm-results span")).toHaveCount(3);
});

test("without the download, a script is edited as plain text", async ({ page }) => {
  await page.route("**/editor.js", (route) => route.abort());
  await openPage(page);
  await dropFiles(page, JOB);
  await showTab(page, "Script");
  await page
    .getByRole("textbox", { name: "load.sql" })
    .fill(JOB["load.sql"].replace("(3)", "(6)").replace("missing", "parts"));
  await expect(page.locator(".job-verdict")).toContainText("This load would pass");
});
