// Page actions and assertions that the browser tests and the benchmark share.

import { execFileSync } from "node:child_process";
import { deflateSync, inflateSync } from "node:zlib";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";

export function buildLinkFragment(scenario: string): string {
  return `#s=1.${deflateSync(scenario).toString("base64url")}`;
}

export function runDryload(...args: string[]): string {
  return execFileSync("target/debug/dryload", args, { encoding: "utf8", maxBuffer: 1 << 30 });
}

export async function waitUntilIdle(page: Page): Promise<void> {
  await expect(page.locator("#app:not([data-prerendered]) main")).toHaveAttribute("aria-busy", "false");
}

/** Waits until the complete chunks of the page and the engine are linked, or their download has failed. */
export async function waitUntilComplete(page: Page): Promise<void> {
  await page.waitForFunction(() => performance.getEntriesByName("complete").length > 0);
}

export async function openPage(page: Page, fragment = ""): Promise<void> {
  await page.goto(`./${fragment}`);
  await waitUntilIdle(page);
}

export function getButton(page: Page, name: string | RegExp): Locator {
  return page.getByRole("button", { name, exact: true });
}

export async function chooseMenuItem(page: Page, menu: string | RegExp, item: string | RegExp): Promise<void> {
  await getButton(page, menu).click();
  await page.getByRole("menuitem", { name: item }).click();
}

export async function openSection(page: Page, title: string): Promise<void> {
  await page.locator(".disclosure[aria-expanded=false]", { has: page.getByText(title, { exact: true }) }).click();
}

export function getSetting(page: Page, label: string): Locator {
  return page.getByLabel(label, { exact: true });
}

export async function expectActualCounts(page: Page, stored: string, bad: string, lost: string): Promise<void> {
  await expect(page.locator(".truth .figures")).toContainText(`${stored} stored${bad} bad${lost} good but lost`);
}

export async function expectReportedCounts(page: Page, accepted: string, rejected: string): Promise<void> {
  await expect(page.locator(".says .figures")).toHaveText(`${accepted} accepted${rejected} rejected`);
}

export async function dropFiles(page: Page, files: Record<string, string | Buffer>): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const [name, base64] of files) {
        transfer.items.add(new File([Uint8Array.fromBase64(base64)], name));
      }
      return transfer;
    },
    Object.entries(files).map(([name, contents]) => [name, Buffer.from(contents).toString("base64")]),
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

export async function dropFile(page: Page, name: string, contents: string | Buffer): Promise<void> {
  await dropFiles(page, { [name]: contents });
}

/** Answers the prompt of a job whose files fit several databases. */
export async function chooseDatabase(page: Page, database: string): Promise<void> {
  await page.locator(".prompt").getByRole("button", { name: database, exact: true }).click();
}

export async function readSharedLink(page: Page): Promise<string> {
  await getButton(page, "Share").click();
  const link = await getSetting(page, "Link").inputValue();
  await page.keyboard.press("Escape");
  return link;
}

export function decodeScenario(link: string): string {
  return inflateSync(Buffer.from(link.split("#s=1.")[1].split("&")[0], "base64url")).toString();
}

export async function showTab(page: Page, name: string): Promise<void> {
  await page.getByRole("tab", { name, exact: true }).click();
}

export async function expectAccessible(page: Page): Promise<void> {
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize()?.width);
}

/** Reads the scenario's text from its tab, which stays open. */
export async function readScenario(page: Page): Promise<string> {
  await showTab(page, "Scenario file");
  return page.getByRole("textbox", { name: "Scenario file" }).inputValue();
}
