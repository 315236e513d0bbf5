// The portal as people use it. tests/it/portal/browser.rs starts Pombo, and runs this.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { flaws, follow, launch, press, see, visit } from "./chromium.mjs";
import {
  adminKey,
  api,
  deliver,
  eventually,
  fillCatalogue,
  link,
  MARKUP,
  origin,
  portal,
  serve,
} from "./platform.mjs";

const [server, browser] = await Promise.all([serve(), launch(), fillCatalogue()]);
after(async () => {
  await browser.close();
  server.close().closeAllConnections();
});

/** @typedef {import("./chromium.mjs").Screen} Screen */

/** @type {(tenant: string, path: string, fields?: object) => Promise<{id: string, secret: string}>} */
const endpoint = (tenant, path, fields) =>
  api("POST", `/tenants/${tenant}/endpoints`, { url: origin + path, description: "Shop", ...fields });

/**
 * Create, test, fail, read the response, fix, resend.
 * @param {Screen} screen
 * @param {string} tenant
 */
async function mendAnEndpoint(screen, tenant) {
  await follow(screen, "New endpoint");
  await screen.getByLabel("URL").fill("not a url");
  await screen.getByLabel("Description").fill("Shop");
  await screen.getByLabel("order.paid").check();
  await press(screen, "Create endpoint");
  await see(screen, "Enter a full URL");
  assert.equal(await screen.locator("[aria-invalid]").inputValue(), "not a url");
  await screen.getByLabel("URL").fill(`${origin}/broken`);
  await press(screen, "Create endpoint");

  const shown = await screen.locator("#secret").innerText();
  const [created] = (await api("GET", `/tenants/${tenant}/endpoints`)).data;
  assert.deepEqual([created.description, created.event_types], ["Shop", ["order.paid"]]);
  assert.equal(shown, (await api("GET", `/tenants/${tenant}/endpoints/${created.id}/secret`)).secret);
  await screen.getByLabel("Python").check();
  await see(screen, "def verify_webhook");
  await press(screen, "Send test");
  await see(screen, "the orders table is locked");
  assert.ok(await screen.locator("#secret").isVisible(), "the result came in place");

  await follow(screen, "Overview");
  await see(screen, "Failed deliveries are retried on schedule");
  await deliver(tenant, "order-1");
  await see(screen, "order-1");
  await follow(screen, "order.paid");
  await see(screen, "Next attempt in");
  await see(screen, "the orders table is locked");

  await follow(screen, "Shop");
  await follow(screen, "Settings");
  await screen.getByLabel("URL").fill(`${origin}/ok`);
  await press(screen, "Save changes");
  await see(screen, "Saved.");
  await screen.getByLabel("Status").selectOption("Retrying");
  await press(screen, "Filter");
  await screen.getByRole("link", { name: "Clear" }).waitFor();
  await follow(screen, "order.paid");
  await press(screen, "Resend");
  await screen.getByRole("heading", { name: "order.paid Delivered" }).waitFor();
  await see(screen, "9007199254740993");
}

test("an admin creates an endpoint, sees it fail, fixes it and resends", () =>
  visit(browser, { permissions: ["clipboard-read", "clipboard-write"] }, async (page) => {
    await page.goto(await link("journey"));
    await mendAnEndpoint(page, "journey");

    await press(page, "Copy as curl");
    assert.match(
      await eventually(() => page.evaluate(() => navigator.clipboard.readText())),
      /^curl .*\/ok' .*v1=/s,
    );
  }));

test("the same works in another site's frame, with its cookies blocked", () =>
  visit(browser, {}, async (page) => {
    await page.goto(`${origin.replace("127.0.0.1", "localhost")}/platform?link=${await link("framed")}`);
    const screen = page.frameLocator("iframe");
    await mendAnEndpoint(screen, "framed");

    const [, frame] = page.frames();
    await frame.evaluate('document.cookie = "probe=1; SameSite=None; Secure"');
    assert.deepEqual(await page.context().cookies(), []);
    await follow(screen, "Audit log");
    await see(screen, "Delivery resent");
    await frame.evaluate(() => history.back());
    await see(screen, "9007199254740993");
    await Promise.all([
      page.waitForEvent("framenavigated"),
      frame.evaluate("setTimeout(() => location.reload())"),
    ]);
    await follow(screen, "Catalogue");
    await see(screen, "An order was paid in full.");

    await frame.goto(`${portal}/t/framed`);
    await page.waitForFunction(() => document.title === "pombo:session-ended");
  }));

test("a viewer reads, sees no secret, and is refused a change", () =>
  visit(browser, {}, async (page) => {
    const { id, secret } = await endpoint("viewing", "/broken");
    const delivery = await deliver("viewing", "order-1");
    await page.goto(await link("viewing", { role: "viewer" }));
    await follow(page, "Shop");
    await follow(page, "Signature");
    await see(page, "Only for owners and admins");
    assert.ok(!(await page.content()).includes(secret));
    assert.equal(await page.getByRole("button", { name: /Pause|Rotate|Send test/ }).count(), 0);

    await page.goto(`${portal}/t/viewing/endpoints/${id}/secret?reveal=1`);
    await see(page, "You are not allowed to do that");
    await page.goto(`${portal}/t/viewing/deliveries/${delivery.id}`);
    await see(page, "the orders table is locked");
    await page.locator(".account").evaluate((form) => form.setAttribute("action", `${location.href}/cancel`));
    await press(page, "Sign out");
    await see(page, "You are not allowed to do that");
    assert.equal((await api("GET", `/tenants/viewing/deliveries/${delivery.id}`)).status, "retrying");
  }));

test("markup in a response, a payload or a name stays text", () =>
  // Without the policy, so that it is the escaping that is tested.
  visit(browser, { bypassCSP: true }, async (page) => {
    await endpoint("markup", "/markup", { description: MARKUP });
    await deliver("markup", "order-1");
    await page.goto(await link("markup"));
    for (const next of [MARKUP, "order.paid", "order-1"]) {
      await follow(page, next);
      await see(page, MARKUP);
      assert.equal(await page.locator("main :is(img, script)").count(), 0);
      if (next === "order.paid") assert.equal(await page.locator("pre").first().innerText(), MARKUP);
    }
  }));

test("the format is previewed as it is built, and times are the reader's", () =>
  visit(browser, { timezoneId: "America/Sao_Paulo" }, async (page) => {
    const { id } = await endpoint("formats", "/ok");
    await page.goto(await link("formats", { locale: "pt-BR" }));
    await follow(page, "Shop");
    await follow(page, "Formato do destino");
    await press(page, /^dados.total/);
    await press(page, /^contato.email/);
    await see(page, '{ "total": 197, "email": "ana@example.com" }');
    await press(page, "Salvar alterações");
    await see(page, "Salvo.");
    const { template } = await api("GET", `/tenants/formats/endpoints/${id}`);
    assert.deepEqual(template, { total: "{{dados.total}}", email: "{{contato.email}}" });

    const event = { tenant: "formats", id: "dated", type: "order.refunded", data: {} };
    await api("POST", "/events", { ...event, created_at: "2026-10-23T14:30:00Z" });
    await follow(page, "Eventos");
    await page.getByLabel("Desde").fill("2026-10-23T11:30");
    await press(page, "Filtrar");
    await page.waitForURL((url) => url.searchParams.get("since") === "2026-10-23T14:30:00.000Z");
    assert.equal(await page.getByLabel("Desde").inputValue(), "2026-10-23T11:30");
    await page.getByRole("searchbox").fill(" dated ");
    await page.keyboard.press("Enter");
    await see(page, "23 de out. de 2026, 11:30:00");
    await press(page, "English");
    await see(page, "Oct 23, 2026, 11:30:00");
  }));

test("an endpoint can be made with the keyboard alone", () =>
  visit(browser, {}, async (page) => {
    const keys = async (/** @type {string} */ names) => {
      for (const name of names.split(" ")) await page.keyboard.press(name);
    };
    const SKIP_TO_CONTENT = "Tab Enter";
    await page.goto(await link("keyboard"));
    await page.waitForURL(`${portal}/t/keyboard`);
    await keys(`${SKIP_TO_CONTENT} Tab Enter`);
    await page.waitForURL(`${portal}/t/keyboard/new-endpoint`);
    await keys(`${SKIP_TO_CONTENT} Tab Tab`);
    await page.keyboard.type(`${origin}/ok`);
    await keys("Tab Tab ArrowUp Enter");
    await see(page, "The endpoint is ready.");
  }));

/** @type {import("playwright-core").BrowserContextOptions[]} */
const READERS = [
  { locale: "en-US", colorScheme: "light" },
  { locale: "pt-BR", colorScheme: "dark", viewport: { width: 360, height: 740 } },
];

for (const reader of READERS) {
  test(`every page is accessible in ${reader.locale} and ${reader.colorScheme}`, () =>
    visit(browser, reader, async (page) => {
      const tenant = `tour-${reader.locale}`;
      const { id } = await endpoint(tenant, "/broken");
      const delivery = await deliver(tenant, "order-1");
      await api("POST", `/tenants/${tenant}/connections`, { name: "Billing" });
      await api("POST", `/tenants/${tenant}/endpoints/${id}/replay`, {});

      await page.goto(portal);
      const found = await flaws(page);
      await page.locator("#key").fill(adminKey);
      await page.keyboard.press("Enter");
      await page.waitForURL(`${portal}/fleet`);
      const ofEndpoint = ["", "/secret", "/format", "/replay", "/settings"].map(
        (tab) => `/endpoints/${id}${tab}`,
      );
      const ofLog = ["/deliveries", `/deliveries/${delivery.id}`, "/events", "/events?id=order-1", "/audit"];
      const ofTenant = ["", "/new-endpoint", "/catalogue", "/connections", ...ofEndpoint, ...ofLog];
      for (const path of [
        "/fleet",
        "/tenants",
        "/rejected",
        ...ofTenant.map((path) => `/t/${tenant}${path}`),
      ]) {
        assert.equal((await page.goto(portal + path))?.status(), 200, path);
        found.push(...(await flaws(page)));
      }
      assert.deepEqual(found, []);
    }));
}
