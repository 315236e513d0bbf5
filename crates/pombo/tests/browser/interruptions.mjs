// What happens to an open page while the world moves on. tests/it/portal/browser.rs runs this.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { follow, launch, photograph, press, see, seeInView, visit } from "./chromium.mjs";
import {
  account,
  anotherSite,
  api,
  deliver,
  endpoint,
  fillCatalogue,
  link,
  origin,
  portal,
  serve,
} from "./platform.mjs";

/** @typedef {import("playwright-core").Page} Page */

const TEMPLATE = '{"sum": "{{dados.total}}"}';
const ENDED = "Your session has ended.";

const [server, browser] = await Promise.all([serve(), launch(), fillCatalogue()]);
after(async () => {
  await browser.close();
  server.close().closeAllConnections();
});

/**
 * Opens one of the tabs of a new tenant's endpoint.
 * @param {Page} page
 * @param {string} tenant
 * @param {string} tab
 * @returns {Promise<string>} The endpoint's path in the API.
 */
async function open(page, tenant, tab) {
  const { id } = await endpoint(tenant, "/ok");
  await page.goto(await link(tenant));
  await follow(page, "Shop");
  await follow(page, tab);
  await page.locator(".inner [aria-current]", { hasText: tab }).waitFor();
  return `/tenants/${tenant}/endpoints/${id}`;
}

/**
 * @param {Page} page
 * @param {string} address
 */
async function openLinkBeside(page, address) {
  const other = await page.context().newPage();
  await other.goto(address);
  await see(other, "Shop");
  await other.close();
}

test("a form keeps what another tab has saved, and says when both changed one setting", () =>
  visit(browser, {}, async (first) => {
    const path = await open(first, "tabs", "Destination format");
    const second = await first.context().newPage();
    await second.goto(first.url());
    for (const fold of ["#filter", "#authentication"]) await second.locator(`${fold} summary`).click();
    await second.getByLabel("Conditions").fill('{"dados.total": 197}');
    await second.getByLabel("User and password").check();
    await second.getByLabel("User", { exact: true }).fill("ana");
    await second.getByLabel("Password", { exact: true }).fill("hush");
    await press(second, "Save changes");
    await see(second, "Saved. The change applies");

    await first.getByLabel("Template").fill(TEMPLATE);
    await press(first, "Save changes");
    await see(first, "Saved. The change applies");
    const { template, filter, url } = await api("GET", path);
    assert.deepEqual([template, filter], [JSON.parse(TEMPLATE), { "dados.total": 197 }]);
    assert.match(url, /\*\*\*@/);

    await second.getByLabel("Template").fill('{"id": "{{id}}"}');
    await press(second, "Save changes");
    await see(second, "This was changed elsewhere");
    assert.deepEqual((await api("GET", path)).template, template);
    await press(second, "Save changes");
    await see(second, "Saved. The change applies");
    assert.deepEqual((await api("GET", path)).template, { id: "{{id}}" });
  }));

test("the settings keep what the API has changed meanwhile, and Back leads to them again", () =>
  visit(browser, {}, async (page) => {
    const path = await open(page, "meanwhile", "Settings");
    const changes = { url: `${origin}/ok?v=2`, event_types: ["order.refunded", "order.paid", "cart.*"] };
    await api("PATCH", path, changes);
    await page.getByLabel("Description").fill("Store");
    await press(page, "Save changes");
    await see(page, "Saved. The change applies");
    const saved = await api("GET", path);
    assert.deepEqual([saved.url, saved.event_types.sort()], [changes.url, changes.event_types.sort()]);

    await page.goBack();
    await page.getByLabel("URL").fill(`${origin}/ok?v=3`);
    await api("PATCH", path, { event_types: ["cart.*"] });
    await press(page, "Save changes");
    await see(page, "Saved. The change applies");
    const { description, event_types } = await api("GET", path);
    assert.deepEqual([description, event_types], ["Store", ["cart.*"]]);
  }));

test("typing outlasts the session, someone else's link and a change of language", () =>
  visit(browser, { colorScheme: "dark", viewport: { width: 360, height: 740 } }, async (page) => {
    const path = await open(page, "typing", "Destination format");
    await page.getByLabel("Template").fill(TEMPLATE);
    await page.locator("#limits summary").click();
    await page.getByLabel("Keep the order").check();
    await api("DELETE", "/tenants/typing/portal-sessions");
    await press(page, "Save changes");
    await seeInView(page, ENDED);
    await see(page, "What you typed is still here");
    await photograph(page, "ended");

    await openLinkBeside(page, await link("typing", { user: "bia@example.com" }));
    await press(page, "Save changes");
    await see(page, "the page is from another session");
    await openLinkBeside(page, await link("typing"));
    await api("PATCH", path, { rate_limit: 5 });
    await press(page, "Português");
    await see(page, "Manter a ordem");
    await see(page, '{ "sum": 197 }');
    await press(page, "Salvar alterações");
    await see(page, "Salvo.");
    const { template, ordered, rate_limit } = await api("GET", path);
    assert.deepEqual([template, ordered, rate_limit], [JSON.parse(TEMPLATE), true, 5]);
  }));

test("a change of language leaves what each button does as it was", () =>
  visit(browser, {}, async (page) => {
    await open(page, "buttons", "Signature");
    const overlaps = async () =>
      Promise.all((await page.locator("[name=overlap_seconds]").all()).map((field) => field.inputValue()));
    const before = await overlaps();
    await press(page, "Português");
    await page.locator("html[lang=pt-BR]").waitFor();
    assert.ok(before.includes("0") && before.length > 1);
    assert.deepEqual(await overlaps(), before);
  }));

test("a list stops saying that it is live while it is offline, and when its session ends", () =>
  visit(browser, {}, async (page) => {
    await open(page, "live", "Overview");
    await page.context().setOffline(true);
    await see(page, "The server cannot be reached.");
    await see(page, "This page is not being updated.");
    assert.ok(await page.getByRole("switch").isHidden());
    await deliver("live", "order-1");
    await page.context().setOffline(false);
    await see(page, "order-1");
    assert.ok(await page.getByRole("switch").isVisible());

    await api("DELETE", "/tenants/live/portal-sessions");
    await see(page, ENDED);
    assert.ok(await page.getByRole("switch").isHidden());
    await openLinkBeside(page, await link("live"));
    await page.evaluate(() => dispatchEvent(new Event("focus")));
    await deliver("live", "order-2");
    await see(page, "order-2");
  }));

test("a tall frame keeps its notice in view, and goes on with a new link only for the same user", () =>
  visit(browser, {}, async (page) => {
    const { id } = await endpoint("tall", "/ok");
    account.html = `<iframe src="${await link("tall")}" width="1200" height="4000"></iframe>`;
    await page.goto(`${anotherSite}/account`);
    const screen = page.frameLocator("iframe");
    const renew = (/** @type {string} */ link) =>
      page.evaluate(([link, to]) => frames[0].postMessage({ type: "pombo:renew", link }, to), [link, origin]);
    await follow(screen, "Shop");
    await follow(screen, "Destination format");
    await screen.getByLabel("Template").fill(TEMPLATE);
    await api("DELETE", "/tenants/tall/portal-sessions");
    await press(screen, "Save changes");
    await page.waitForFunction(() => document.title === "pombo:session-ended");
    for (const top of [2000, 500]) {
      await page.evaluate((top) => scrollTo(0, top), top);
      await seeInView(screen, ENDED);
    }

    await renew(await link("tall"));
    await screen.getByText(ENDED).waitFor({ state: "hidden" });
    await press(screen, "Save changes");
    await seeInView(screen, "Saved. The change applies");
    assert.deepEqual((await api("GET", `/tenants/tall/endpoints/${id}`)).template, JSON.parse(TEMPLATE));
    await follow(screen, "Settings");
    await press(screen, "Delete endpoint");
    await seeInView(screen, "This cannot be undone.");

    await renew(await link("other"));
    await see(screen, "No endpoints yet");
    assert.equal(page.frames()[1].url(), `${portal}/t/other`);
  }));
