// The portal as people use it. tests/it/portal/browser.rs starts Pombo, and runs this.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, test } from "node:test";
import { follow, launch, photograph, press, see, visit } from "./chromium.mjs";
import { mendAnEndpoint } from "./mending.mjs";
import {
  adminKey,
  anotherSite,
  api,
  deliver,
  endpoint,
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
    await page.goto(`${anotherSite}/platform?link=${await link("framed")}`);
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

test("a list is searched and downloaded, in a tab and in another site's sandboxed frame", () =>
  visit(browser, {}, async (page) => {
    await endpoint("files", "/ok");
    await deliver("files", "pedido-1");
    await deliver("files", "other");
    for (const isFramed of [false, true]) {
      const address = await link("files");
      await page.goto(isFramed ? `${anotherSite}/platform?sandboxed&link=${address}` : address);
      const screen = isFramed ? page.frameLocator("iframe") : page;
      await follow(screen, "Events");
      await screen.getByLabel("Search the events").fill("pedido");
      await press(screen, "Find");
      await screen.locator(".excerpt").waitFor();

      const [file] = await Promise.all([page.waitForEvent("download"), follow(screen, "Download as CSV")]);
      assert.equal(file.suggestedFilename(), "events.csv");
      assert.match(await readFile(await file.path(), "utf8"), /^\uFEFFid,type,.*\r\npedido-1,.*\r\n$/);
      await page.context().clearCookies();
    }
  }));

test("the operator counts, confirms and retracts, and makes a key", () =>
  visit(browser, { viewport: { width: 360, height: 740 }, colorScheme: "dark" }, async (page) => {
    await api("POST", "/events", { tenant: "faulty", type: "order.wrong", data: {} });
    await page.goto(portal);
    await page.locator("#key").fill(adminKey);
    await press(page, "Sign in");
    await follow(page, "Retractions");
    await page.getByLabel("Since").fill("2020-01-01T00:00");
    await page.getByLabel("Tenant id").fill("faulty");
    await press(page, "Count the events");
    await see(page, "This would retract 1 event.");
    await photograph(page, "retraction-counted");
    await press(page, "Retract these events");
    await press(page, "Yes, retract them");
    await see(page, "Events: 1 · Deliveries canceled: 0");

    await page.goto(`${portal}/t/faulty/account/keys`);
    await page.getByLabel("Name").fill("Terraform");
    await press(page, "Create key");
    await see(page, "It is shown only this once.");
    await photograph(page, "key-created");
    await page.reload();
    assert.equal(await page.locator("#key").count(), 0);
    assert.equal(await page.getByRole("button", { name: "Revoke", exact: true }).count(), 1);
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
    await press(page, /^dados.loja.email/);
    await see(page, '{ "total": 197, "email": "ana@example.com", "loja_email": "shop@example.com" }');
    await press(page, "Salvar alterações");
    await see(page, "Salvo.");
    const { template } = await api("GET", `/tenants/formats/endpoints/${id}`);
    assert.deepEqual(template, {
      total: "{{dados.total}}",
      email: "{{contato.email}}",
      loja_email: "{{dados.loja.email}}",
    });

    const event = { tenant: "formats", id: "dated", type: "order.refunded", data: {} };
    await api("POST", "/events", { ...event, created_at: "2026-10-23T14:30:00Z" });
    await follow(page, "Eventos");
    await page.getByLabel("Desde").fill("2026-10-23T11:30");
    await press(page, "Buscar");
    await page.waitForURL((url) => url.searchParams.get("since") === "2026-10-23T14:30:00.000Z");
    assert.equal(await page.getByLabel("Desde").inputValue(), "2026-10-23T11:30");
    await follow(page, "Limpar");
    await page.waitForURL((url) => !url.searchParams.has("since"));
    await page.getByRole("searchbox").fill(" dated ");
    await page.keyboard.press("Enter");
    await page.locator("tr:has(.excerpt) .row-link").click();
    await see(page, "23 de out. de 2026, 11:30:00");
    await press(page, "English");
    await see(page, "Oct 23, 2026, 11:30:00");
  }));

test("replacing a leaked secret asks first, and says what will stop", () =>
  visit(browser, {}, async (page) => {
    const { id } = await endpoint("rotating", "/ok");
    const stored = () => api("GET", `/tenants/rotating/endpoints/${id}/secret`);
    await page.goto(await link("rotating"));
    await follow(page, "Shop");
    await follow(page, "Signature");
    await page.getByText("Rotate the secret").click();
    await press(page, "Rotate now");
    await see(page, "The old secret also signs until");
    const overlapping = await stored();

    await press(page, "Stop using it now");
    await see(page, "The old secret stops signing at once.");
    await press(page, "Keep it");
    await page.getByText("Rotate the secret").click();
    await press(page, "The secret has leaked");
    await see(page, "Both the current secret and the old one stop signing at once.");
    await photograph(page, "leaked");
    assert.deepEqual(await stored(), overlapping);
    await press(page, "Yes, replace it");
    await page.getByText("The old secret also signs until").waitFor({ state: "detached" });
    const replaced = await stored();
    assert.ok(replaced.secret !== overlapping.secret && replaced.previous_secret_until === null);
  }));

test("a customer starts by pulling, moves to a URL, and asks for batches by PUT", () =>
  visit(browser, {}, async (page) => {
    await page.goto(await link("ways"));
    await page.waitForURL(`${portal}/t/ways`);
    await page.goto(`${portal}/t/ways/new-endpoint`);
    const [way, url] = [page.getByLabel("Deliver by"), page.getByLabel("URL", { exact: true })];
    await way.selectOption("sqs");
    await see(page, "Secret access key");
    await photograph(page, "a queue as the destination");
    await way.selectOption("pull");
    await url.waitFor({ state: "hidden" });
    await page.getByLabel("All events").check();
    await page.getByLabel("Channels").fill("eu, uk");
    await press(page, "Create endpoint");
    await press(page, "Make a token");
    await see(page, "pombo_pull_");
    await photograph(page, "a pull token");

    await follow(page, "Settings");
    await way.selectOption("http");
    await url.fill(`${origin}/ok`);
    await press(page, "Save changes");
    await see(page, "Saved.");
    await follow(page, "Destination format");
    await page.locator("#request-form summary").click();
    await page.getByLabel("Method", { exact: true }).selectOption("PUT");
    await page.getByLabel("Events in a batch").fill("20");
    await press(page, "Save changes");
    await see(page, "Saved.");
    await photograph(page, "batches by PUT");

    const [{ kind, channels, method, batch }] = (await api("GET", "/tenants/ways/endpoints")).data;
    assert.deepEqual([kind, channels, method, batch.max_events], ["http", ["eu", "uk"], "PUT", 20]);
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
    await keys(`${SKIP_TO_CONTENT} Tab Tab Tab`);
    await page.keyboard.type(`${origin}/ok`);
    await keys("Tab Tab ArrowUp Enter");
    await see(page, "The endpoint is ready.");
  }));
