// Chromium, and the checks that every page must pass.

import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { installed } from "./installed.mjs";
import { eventually, WAIT_TIMEOUT_MS } from "./platform.mjs";

/** @typedef {import("playwright-core").Page} Page */

/** @param {{thirdPartyCookies?: boolean, keepsPagesAlive?: boolean}} options The last is the back/forward cache. */
export function launch({ thirdPartyCookies = false, keepsPagesAlive = false } = {}) {
  const executablePath = installed(["chromium"], "/Applications/Chromium.app/Contents/MacOS/Chromium");
  const args = ["--disable-gpu", "--disable-quic"];
  if (!thirdPartyCookies) args.push("--test-third-party-cookie-phaseout");
  const ignoreDefaultArgs = keepsPagesAlive ? ["--disable-back-forward-cache"] : [];
  return chromium.launch({ executablePath, args, ignoreDefaultArgs });
}

/**
 * Runs a journey in a browser of its own, which may see no script error and no breach of the page's policy.
 * @param {import("playwright-core").Browser} browser
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: Page) => Promise<void>} journey
 */
export async function visit(browser, options, journey) {
  const context = await browser.newContext({ locale: "en-US", ignoreHTTPSErrors: true, ...options });
  context.setDefaultTimeout(WAIT_TIMEOUT_MS);
  const page = await context.newPage();
  /** @type {string[]} */
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on(
    "console",
    (message) => message.text().includes("Security Policy") && complaints.push(message.text()),
  );
  page.on("response", (response) => response.status() >= 500 && complaints.push(response.url()));
  try {
    await journey(page);
    assert.deepEqual(complaints, []);
  } catch (error) {
    for (const frame of page.frames()) console.log(frame.url(), await frame.locator("body").innerText());
    console.log(complaints);
    throw error;
  } finally {
    await context.close();
  }
}

/**
 * Waits for the page's scripts first, which a person is too slow to overtake.
 * @param {import("playwright-core").Locator} control
 */
async function click(control) {
  await control.evaluate(async () => {
    if (document.readyState !== "complete") await new Promise((loaded) => addEventListener("load", loaded));
  });
  await control.click();
}

/** @typedef {Page | import("playwright-core").Frame | import("playwright-core").FrameLocator} Screen */

/** @type {(screen: Screen, name: string | RegExp) => Promise<void>} */
export const press = (screen, name) => click(screen.getByRole("button", { name, exact: true }).first());

/** @type {(screen: Screen, name: string) => Promise<void>} */
export const follow = (screen, name) => click(screen.getByRole("link", { name, exact: true }).first());

/** @type {(screen: Screen, text: string) => Promise<void>} */
export const see = (screen, text) => screen.getByText(text).filter({ visible: true }).first().waitFor();

/**
 * Waits until the text is within the window, wherever the page and a frame in it are scrolled to.
 * @param {Screen} screen
 * @param {string} text
 */
export async function seeInView(screen, text) {
  const element = screen.getByText(text).filter({ visible: true }).first();
  const { height = 0 } = element.page().viewportSize() ?? {};
  await eventually(async () => {
    const box = await element.boundingBox();
    return box !== null && box.y >= 0 && box.y + box.height <= height;
  });
}

/** @param {import("playwright-core").Frame} frame */
export async function reload(frame) {
  await frame.evaluate("window.isOld = true; setTimeout(() => location.reload())");
  // A function, since a text would be evaluated at each look, which the portal's policy forbids.
  await frame.waitForFunction(() => !("isOld" in window));
}

/**
 * Keeps a picture of the page, if SCREENSHOTS names a folder for it.
 * @param {Page} page
 * @param {string} name
 */
export async function photograph(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder)
    await page.screenshot({ path: join(folder, `${name.replaceAll(/\W+/g, "-")}.png`), fullPage: true });
}

/**
 * What axe finds against WCAG 2.2 AA and its own best practices, and whatever does not fit sideways.
 * @param {Page} page
 * @returns {Promise<string[]>}
 */
export async function flaws(page) {
  await page.evaluate(axe.source);
  return page.evaluate(async () => {
    const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
    const checker = /** @type {typeof axe} */ (Reflect.get(window, "axe"));
    const { violations } = await checker.run({ runOnly: tags, resultTypes: ["violations"], preload: false });
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id} at ${target}`));
    if (document.documentElement.scrollWidth > innerWidth) found.push("wider than the window");
    for (const card of document.querySelectorAll(".card")) {
      if (card.scrollWidth > card.clientWidth)
        found.push(`cut off: ${card.textContent?.trim().slice(0, 40)}`);
    }
    const labels = [...document.querySelectorAll(".ticks time")]
      .filter((label) => label.checkVisibility({ visibilityProperty: true }))
      .map((label) => {
        const text = new Range();
        text.selectNodeContents(label);
        return text.getBoundingClientRect();
      });
    if (labels.some((box, at) => box.right > labels[at + 1]?.left)) found.push("the chart's labels overlap");
    return found.map((flaw) => `${location.pathname}: ${flaw}`);
  });
}
