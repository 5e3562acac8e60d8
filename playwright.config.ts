import { defineConfig } from "@playwright/test";

const PORT = Number(process.env.PORT ?? 8471);

export default defineConfig({
  reporter: "list",
  workers: 2,
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: {
    // The whole checkout is served, so the site runs from a subdirectory as it would on a shared host.
    baseURL: `http://127.0.0.1:${PORT}/dist/`,
    // Only the tests of working offline want one.
    serviceWorkers: "block",
    viewport: { width: 1280, height: 720 },
    launchOptions: process.env.CHROMIUM ? { executablePath: process.env.CHROMIUM } : {},
  },
  webServer: { command: `npx sirv . --host 127.0.0.1 --port ${PORT} --dev --quiet`, port: PORT },
  projects: [
    { name: "page", testDir: "tests/page" },
    { name: "Firefox", testDir: "tests/browsers", workers: 1 },
    { name: "WebKit", testDir: "tests/browsers", workers: 1 },
    { name: "bench", testDir: "bench", testMatch: "*.bench.ts", timeout: 3_600_000, workers: 1 },
    { name: "screenshot", testDir: "scripts", testMatch: "screenshot.ts" },
  ],
});
