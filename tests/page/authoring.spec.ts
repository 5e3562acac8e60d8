import { expect, type Locator, type Page, test } from "@playwright/test";
import { chooseMenuItem, expectAccessible, getButton, getSetting, openPage } from "./driver.ts";

function getField(page: Page, label: string): Locator {
  return page.getByRole("dialog").getByLabel(label, { exact: true });
}

async function openForm(page: Page): Promise<void> {
  await getButton(page, "Lessons").click();
  await getButton(page, "Make a lesson").click();
}

async function addBuiltInLesson(page: Page, title: string): Promise<void> {
  await openPage(page);
  await openForm(page);
  await chooseMenuItem(page, "Copy a built-in lesson", title);
  await expect(getField(page, "Title")).toHaveValue(title);
  await getButton(page, "Add to my course").click();
}

test("a lesson is copied, duplicated and edited, and solved from its link in a fresh profile", async ({
  page,
  browser,
}) => {
  await addBuiltInLesson(page, "Safe and fast");
  await getButton(page, "Duplicate Safe and fast").click();
  await getButton(page, "Edit Safe and fast (2)").click();
  await expect(getField(page, "Your solution: Pack")).toHaveValue("1000");
  await getField(page, "Title").fill("Safer and faster");
  await getField(page, "Goal").fill("Lose nothing, in at most 9 requests.");
  await getField(page, "Bound of condition 3").fill("9");
  await expectAccessible(page);

  // The scenario is edited too, and the dialog returns to the form.
  await getButton(page, "Close").click();
  await getSetting(page, "Pack").fill("2");
  await getButton(page, "Lessons").click();
  await getButton(page, "Save the changes").click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText(["1. Safe and fast", "2. Safer and faster"]);

  const learner = await browser.newPage();
  await learner.goto(await getSetting(page, "Link").inputValue());
  await getButton(learner, "Skip to the next lesson").click();
  await expect(learner.getByText("Lose nothing, in at most 9 requests.")).toBeVisible();
  await expect(getSetting(learner, "Pack")).toHaveValue("2");
  await getSetting(learner, "Statement independence").check();
  await getSetting(learner, "Pack").fill("100");
  await expect(learner.locator(".conditions")).toContainText("Not met: Requests: 13 (at most 9)");
  await getSetting(learner, "Pack").fill("1000");
  await expect(learner.getByText("Solved, at par.")).toBeVisible();
  await expect(learner.locator(".changes")).toHaveText("Set Pack to 1,000 and turn Statement independence on.");
});

test("a copied incident keeps its file and its script, which the learner repairs", async ({ page, browser }) => {
  await addBuiltInLesson(page, "Incident: the missing invoices");
  const learner = await (await browser.newContext()).newPage();
  await learner.goto(await getSetting(page, "Link").inputValue());
  await expect(learner.locator("blockquote")).toContainText("We sent ten invoices");
  await expect(learner.locator(".log-line", { hasText: "COPY 10" })).toBeInViewport();
  await expectAccessible(learner);

  await learner.locator(".cm-line", { hasText: "reference::VARCHAR(8)" }).click({ clickCount: 3 });
  await learner.keyboard.type("SELECT reference, trim(customer), amount::NUMERIC(9, 2)\n");
  await expect(learner.locator(".reveal")).toContainText("Solved.");
  await expect(learner.locator(".changes")).toHaveText("Replace reference::VARCHAR(8) with reference.");
  await learner.reload();
  await expect(learner.locator(".reveal")).toContainText("Solved.");
});

test("each error is at its field, and saving focuses the first", async ({ page }) => {
  await openPage(page, "#example=position");
  await openForm(page);
  await getField(page, "Choices").fill("0,100");
  await expect(page.getByText("2 choices: 0 or 100")).toBeVisible();
  await getButton(page, "Add to my course").click();
  await expect(getField(page, "Question")).toBeFocused();
  await expect(getField(page, "Question")).toHaveAccessibleDescription("Write the question.");
  await getField(page, "Question").fill("How many?");
  await getField(page, "Choices").fill("50,100");
  await expect(getField(page, "Choices")).toHaveAccessibleDescription(
    "The answer is 0, which is not among the choices.",
  );
  await getField(page, "Choices").fill("");
  await getField(page, "Then change").selectOption("Pack");
  await getField(page, "To").fill("many");
  await expect(page.getByRole("dialog").locator(".failure")).toContainText("many");

  await getButton(page, "A challenge").click();
  await getField(page, "Bound of condition 1").fill("0");
  await getField(page, "Condition 2").selectOption("Requests");
  await expect(getField(page, "Bound of condition 2")).toHaveAccessibleDescription(/Give this condition a bound/);
  await expectAccessible(page);
});

test("each scenario has its own form", async ({ page }) => {
  await openPage(page, "#example=position");
  await openForm(page);
  await getField(page, "Question").fill("How many?");
  await openPage(page, "#example=manual");
  await openForm(page);
  await expect(getField(page, "Title")).toHaveValue("One bad record sinks its pack");
  await expect(getField(page, "Question")).toHaveValue("");
  await page.goBack();
  await openForm(page);
  await expect(getField(page, "Question")).toHaveValue("How many?");
});

test("the pinned buttons never cover the focused field at 1280×720", async ({ page }) => {
  await openPage(page, "#example=position");
  await openForm(page);
  await getButton(page, "A challenge").click();
  await getField(page, "Title").focus();
  while (!(await getButton(page, "Add to my course").evaluate((button) => button.matches(":focus")))) {
    const footTop = await page.locator(".pinned-foot").evaluate((foot) => foot.getBoundingClientRect().top);
    const focusBottom = await page.locator(":focus").evaluate((field) => field.getBoundingClientRect().bottom);
    expect(focusBottom).toBeLessThanOrEqual(footTop);
    await page.keyboard.press("Tab");
  }
});
