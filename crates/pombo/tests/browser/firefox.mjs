// The portal in another site's frame, in Firefox. tests/it/portal/browser.rs runs this.
//
// Playwright drives only its own build of Firefox, so this uses Puppeteer, over WebDriver BiDi.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch } from "puppeteer-core";
import { installed } from "./installed.mjs";
import {
  account,
  anotherSite,
  api,
  endpoint,
  eventually,
  fillCatalogue,
  link,
  origin,
  serve,
  WAIT_TIMEOUT_MS,
} from "./platform.mjs";

const ENDED = "Your session has ended";

const [server, browser] = await Promise.all([
  serve(),
  launch({
    browser: "firefox",
    executablePath: installed(["firefox-esr", "firefox"], "/Applications/Firefox.app/Contents/MacOS/firefox"),
    acceptInsecureCerts: true,
    defaultViewport: { width: 1280, height: 720 },
    timeout: WAIT_TIMEOUT_MS,
    // Blocks all of a third party's cookies and storage, which is stricter than the default.
    extraPrefsFirefox: { "network.cookie.cookieBehavior": 1 },
  }),
  fillCatalogue(),
]);
after(async () => {
  await browser.close();
  server.close().closeAllConnections();
});

const [page] = await browser.pages();
/** @type {string[]} */
const complaints = [];
page.on("pageerror", (error) => complaints.push(String(error)));

const frame = () => page.mainFrame().childFrames()[0];

/**
 * Waits for the frame's first visible element that has this text.
 * @param {string} text
 * @param {string} selector
 */
async function see(text, selector = "main") {
  const find = () =>
    frame().evaluateHandle(
      (text, selector) =>
        [...document.querySelectorAll(selector)].find(
          (it) => it.checkVisibility() && it.textContent.includes(text),
        ),
      text,
      selector,
    );
  // A look fails while the frame is between two documents.
  const look = async () => (await find()).asElement() ?? false;
  const found = await eventually(() => look().catch(() => /** @type {const} */ (false))).catch(async () =>
    assert.fail(`no "${text}" in ${await frame().evaluate(() => document.body.textContent)}`),
  );
  return /** @type {import("puppeteer-core").ElementHandle} */ (found);
}

/** @param {string} text */
async function press(text) {
  await (await see(text, "a, button, label")).click();
}

/**
 * @param {string} label
 * @param {string} text
 */
async function type(label, text) {
  await (await see(label, "label")).click();
  await page.keyboard.type(text);
}

/** @type {(tenant: string, height?: number) => Promise<void>} */
const signIn = async (tenant, height = 700) => {
  account.html = `<iframe src="${await link(tenant)}" width="1200" height="${height}"></iframe>`;
};

test("an admin makes and tests an endpoint, and the session outlasts Back and a reload", async () => {
  await signIn("framed");
  await page.goto(`${anotherSite}/account?framed`);
  await press("New endpoint");
  await type("URL", `${origin}/broken`);
  await press("Create endpoint");
  await see("Choose at least one event");
  await press("order.paid");
  await press("Create endpoint");
  await press("Send test");
  await see("the orders table is locked");
  await press("See the delivery");
  await press("Resend");
  await see("Attempt 2");

  await press("Audit log");
  await see("Delivery resent");
  await frame().evaluate(() => history.back());
  await see("Attempt 2");
  await frame().evaluate("document.body.replaceChildren(); setTimeout(() => location.reload())");
  await see("Attempt 2");
  assert.deepEqual([await browser.cookies(), complaints], [[], []]);
});

test("a tall frame keeps its typing and its notice in view, until it gets a new link", async () => {
  const { id } = await endpoint("tall", "/ok");
  await signIn("tall", 4000);
  await page.goto(`${anotherSite}/account?tall`);
  await press("Shop");
  await press("Destination format");
  await press("dados.total");
  await see('"total": 197', "#preview");
  await api("DELETE", "/tenants/tall/portal-sessions");
  await press("Save changes");
  const notice = await see(ENDED, "#interruption");
  await page.evaluate(() => scrollTo(0, 2000));
  await eventually(() => notice.isIntersectingViewport({ threshold: 0.5 }));

  const message = { type: "pombo:renew", link: await link("tall") };
  await page.evaluate((message, to) => frames[0].postMessage(message, to), message, origin);
  await eventually(() => notice.isHidden());
  await page.evaluate(() => scrollTo(0, 300));
  await press("Save changes");
  await see("Saved.");
  const { template } = await api("GET", `/tenants/tall/endpoints/${id}`);
  assert.deepEqual([template, complaints], [{ total: "{{dados.total}}" }, []]);
});

test("neither a reload of the host page nor Back to it brings back an earlier session", async () => {
  for (const tenant of ["first", "second"])
    await endpoint(tenant, "/ok", { description: `Shop of ${tenant}` });
  await signIn("first");
  await page.goto(`${anotherSite}/account`);
  await press("Shop of first");
  await see("Signature");
  await signIn("second");
  await page.reload();
  await press("Shop of second");
  await see("Signature");

  await page.goto(`${anotherSite}/ok`);
  await signIn("first");
  await page.goBack();
  await see(ENDED);
});
