// Drives the system's Firefox and WebKitGTK through WebDriver. Playwright drives only its own patched builds of them.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import type { Readable } from "node:stream";
import { expect } from "@playwright/test";
import { Builder, By, type WebDriver } from "selenium-webdriver";

// The module is a directory, which `import` cannot resolve, and its types exist only under that name.
const { DriverService }: typeof import("selenium-webdriver/remote") = createRequire(import.meta.url)(
  "selenium-webdriver/remote",
);

/** The timeout allows for a browser's cold start on a busy machine. */
const POLLING = { timeout: 60_000, intervals: [250] };

export type BrowserName = "Firefox" | "WebKit";

/** Starts a virtual X server, since WebKitGTK has no headless mode. Returns the value for `DISPLAY`. */
async function startDisplay(resources: AsyncDisposableStack): Promise<string> {
  const server = spawn("Xvfb", ["-displayfd", "3", "-screen", "0", "1400x900x24"], {
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  resources.defer(() => void server.kill());
  await once(server, "spawn");
  const [displayNumber] = await once(server.stdio[3] as Readable, "data");
  return `:${String(displayNumber).trim()}`;
}

export class Browser {
  readonly driver: WebDriver;

  constructor(driver: WebDriver) {
    this.driver = driver;
  }

  /** Starts the browser with a new profile. Disposing of `resources` ends its processes. */
  static async launch(name: BrowserName, resources: AsyncDisposableStack): Promise<Browser> {
    const serviceBuilder = new DriverService.Builder(name === "Firefox" ? "geckodriver" : "WebKitWebDriver");
    if (name === "Firefox") serviceBuilder.addArguments("--websocket-port=0");
    else {
      // Without a GPU, compositing runs in a software OpenGL renderer, which delays every page.
      const display = await startDisplay(resources);
      serviceBuilder.setEnvironment({ ...process.env, DISPLAY: display, WEBKIT_DISABLE_COMPOSITING_MODE: "1" });
    }
    const service = serviceBuilder.setLoopback(true).build();
    resources.defer(() => service.kill());
    const capabilities =
      name === "Firefox"
        ? { browserName: "firefox", "moz:firefoxOptions": { binary: process.env.FIREFOX, args: ["-headless"] } }
        : { browserName: "MiniBrowser" };
    const driver = await new Builder()
      .usingServer(await service.start())
      .withCapabilities(capabilities)
      .build();
    resources.defer(() => driver.quit());
    await driver.manage().window().setRect({ width: 1280, height: 800 });
    return new Browser(driver);
  }

  /** Loads `url` as a new document, even if only its fragment differs from the current URL. */
  async openPage(url: string): Promise<void> {
    await this.driver.get("about:blank");
    await this.driver.get(url);
  }

  async expectText(selector: string, expected: string): Promise<void> {
    const script = "return document.querySelector(arguments[0])?.textContent ?? ''";
    await expect.poll(() => this.driver.executeScript(script, selector), POLLING).toContain(expected);
  }

  /** Firefox discards a key during a synchronous request, so this first waits until no chunk remains to be fetched. */
  async pressKey(key: string): Promise<void> {
    const script = "return performance.getEntriesByName('complete').length";
    await expect.poll(() => this.driver.executeScript(script), POLLING).toBe(1);
    await this.driver.actions().sendKeys(key).perform();
  }

  async clickButton(text: string): Promise<void> {
    const locator = By.xpath(`//button[normalize-space() = "${text}" and not(ancestor-or-self::*[@aria-disabled])]`);
    // WebDriver's own click is by position, and misses if a late response moves the button meanwhile.
    const click = async () => this.driver.executeScript("arguments[0].click()", await this.driver.findElement(locator));
    await expect(click).toPass(POLLING);
  }

  async dropFiles(files: Record<string, string>): Promise<void> {
    await this.driver.executeScript((files: Record<string, string>) => {
      const dataTransfer = new DataTransfer();
      for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, files);
  }
}
