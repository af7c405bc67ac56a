import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const SKIPPED = 77;

/** Without a Chromium on the path, the tests end as skipped. */
export function launchChromium() {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
    .find(existsSync);
  if (!executablePath) {
    console.log("Skipped: there is no Chromium on the path.");
    process.exit(SKIPPED);
  }
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Runs `look` on a page, and fails if the page logs anything, throws, or asks for another address. A served
 * page may call its own server.
 * @param {import("playwright-core").Browser} browser
 * @param {string} url
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: import("playwright-core").Page) => Promise<void>} look
 */
export async function visitQuietly(browser, url, options, look) {
  const page = await browser.newPage(options);
  /** @type {string[]} */
  const trouble = [];
  const isOwn = (/** @type {string} */ asked) => asked === url || asked.startsWith(`${new URL(url).origin}/`);
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(String(error)));
  page.on("request", (request) => isOwn(request.url()) || trouble.push(`requested ${request.url()}`));
  try {
    await page.goto(url);
    assert.deepEqual(trouble, []);
    await look(page);
    assert.deepEqual(trouble, []);
  } finally {
    await page.close();
  }
}
