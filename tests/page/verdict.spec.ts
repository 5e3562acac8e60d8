import { expect, type Page, test } from "@playwright/test";
import { buildLinkFragment, expectAccessible, getButton, openPage } from "./driver";

const TABLE = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, qty INTEGER);";

async function openLoad(page: Page, setup: string, records: string): Promise<void> {
  const scenario = `format = 1
setup = ${JSON.stringify(setup)}
source.s.text = ${JSON.stringify(records)}
step = [{ tool = "psql", source = "s", table = "t" }]`;
  await openPage(page, buildLinkFragment(scenario));
}

function buildTrigger(name: string): string {
  return `CREATE TRIGGER ${name} BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();`;
}

test("a clean load passes, and its notes are collapsed", async ({ page }) => {
  await openLoad(page, `${TABLE} GRANT SELECT ON t TO r;`, "id,qty\n1,1\n");
  await expect(page.locator(".finding.stored")).toHaveText("Pass. Every record was stored, exactly once. ");
  await expect(page.locator(".verdict-details")).toHaveText("1 note", { useInnerText: true });
  await page.getByText("1 note").press("Enter");
  await expect(page.locator(".notes li")).toBeVisible();
});

test("a trigger makes the verdict inconclusive, and its name is shown as text", async ({ page }) => {
  await openLoad(page, `${TABLE}\n${buildTrigger('"<b>audit"')}`, "id,qty\n1,1\n");
  await expect(page.locator(".finding .verdict")).toHaveText("Inconclusive.");
  await expect(page.locator(".finding.stored")).toHaveCount(0);
  await expect(page.locator("main")).not.toContainText("Every record was stored");
  await expect(page.locator(".unchecked li")).toHaveText("The trigger <b>audit is not simulated.t; line 2");
  await expect(page.locator(".unchecked li")).toBeVisible();
  const getColor = (selector: string) => page.locator(selector).evaluate((node) => getComputedStyle(node).color);
  for (const selector of [".truth .figure.stored", ".cell.stored", ".log-line.good"]) {
    expect(await getColor(selector)).toBe(await getColor("h1"));
  }
});

test("a problem gives its column, count and first line, and opens that record", async ({ page }) => {
  await openLoad(page, TABLE, "id,qty\n1,1\n2,x\n3,y\n");
  await expect(page.locator(".finding .verdict")).toHaveText("Fail.");
  await expect(page.locator(".problems li")).toHaveText("t: not a number in qty (22P02)2 records, first at line 3");
  await getButton(page, "line 3").click();
  await expect(page.locator(".inspector")).toContainText("Record 2 is bad");
});

test("an example shows the verdict and no list", async ({ page }) => {
  await openPage(page);
  await expect(page.locator(".finding .verdict")).toHaveText("Fail.");
  await expect(page.locator(".finding .primary")).toBeVisible();
  await expect(page.locator(".verdict-details")).toBeHidden();
});

for (const colorScheme of ["light", "dark"] as const) {
  for (const width of [1280, 360]) {
    test(`long lists start collapsed and never displace the result, ${colorScheme} at ${width} px`, async ({
      page,
    }) => {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 720 });
      const triggers = Array.from({ length: 300 }, (_, index) => buildTrigger(`audit_${index}`));
      await openLoad(page, `${TABLE} GRANT SELECT ON t TO r; ${triggers.join("\n")}`, "id,qty\n1,x\n,1\n3,3\n3,4\n");
      await expect(page.locator(".verdict-details summary")).toHaveText([
        "300 things not checked",
        "3 problems",
        "1 note",
      ]);
      await expect(page.locator(".verdict-details [open]")).toHaveCount(0);
      await page.getByText("300 things not checked").click();
      await expect(page.locator(".unchecked li").last()).toHaveText("and 100 more");
      expect((await page.locator(".verdict-details").boundingBox())?.height).toBeLessThan(200);
      await expect(page.locator(".finding")).toBeInViewport({ ratio: 1 });
      await expect(page.locator(".truth")).toBeInViewport({ ratio: 1 });
      await expectAccessible(page);
    });
  }
}
