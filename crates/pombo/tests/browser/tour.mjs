// Every page, with the longest names that people use. tests/it/portal/browser.rs runs this.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { flaws, launch, photograph, visit } from "./chromium.mjs";
import { adminKey, api, deliver, endpoint, fillCatalogue, portal, serve } from "./platform.mjs";

const [server, browser] = await Promise.all([serve(), launch(), fillCatalogue()]);
after(async () => {
  await browser.close();
  server.close().closeAllConnections();
});

const LONG = "0123456789".repeat(7);
const tenant = `tenant${LONG}`;
const event = `order${LONG}`;

const oauth2 = { token_url: `${portal}/token`, client_id: "shop", client_secret: "hush" };
const { id } = await endpoint(tenant, `/broken?${LONG}`, { alert_emails: [`${LONG.slice(10)}@example.com`] });
const delivery = await deliver(tenant, event);
const paused = await endpoint(tenant, `/${LONG}/orders`, { description: null, paused: true, oauth2 });
await endpoint(tenant, `/${LONG}/refunds`, { description: LONG, event_types: [LONG] });
await api("POST", "/events", { tenant, type: LONG, data: {} });
const [retracted] = (await api("GET", `/tenants/${tenant}/deliveries?type=${LONG}`)).data;
await api("POST", "/events", { tenant, type: "order.refunded", data: {} });
await api("POST", `/tenants/${tenant}/connections`, { name: "Billing" });
await api("POST", `/tenants/${tenant}/endpoints/${id}/replay`, {});
await api("POST", `/tenants/${tenant}/endpoints/${paused.id}/secret/rotate`, {});
await api("POST", `/tenants/${tenant}/endpoints/${paused.id}/recover`, {});
await api("POST", "/keys", { name: LONG, role: "manager", tenant });
await api("PUT", "/event-types/order.placed", { deprecated: true });
await api("POST", "/retractions", { since: "2020-01-01T00:00:00Z", tenant, type: LONG });
await api("PATCH", `/tenants/${tenant}`, {
  max_endpoints: 5,
  event_types: ["order.*", LONG],
  verify_urls: true,
});
const unverified = await endpoint(tenant, "/ok", { description: "New shop", metadata: { crm: LONG } });
for (let count = 0; count < 26; count++) {
  await api("POST", "/events", {
    tenant: "busy",
    type: "order.paid",
    data: { total: count, buyer: `Ana ${LONG}` },
  });
}
const { next } = await api("GET", "/tenants/busy/events?limit=24");

/** Each page's path, by the name of its picture. */
const PAGES = {
  fleet: "/fleet",
  tenants: "/tenants",
  search: `/search?q=${event}`,
  "fleet-usage": "/usage",
  retractions: "/retractions",
  rejected: "/rejected",
  "fleet-audit": "/audit",
  endpoints: `/t/${tenant}`,
  "new-endpoint": `/t/${tenant}/new-endpoint`,
  overview: `/t/${tenant}/endpoints/${id}?span=week`,
  unverified: `/t/${tenant}/endpoints/${unverified.id}`,
  secret: `/t/${tenant}/endpoints/${paused.id}/secret`,
  format: `/t/${tenant}/endpoints/${paused.id}/format`,
  replay: `/t/${tenant}/endpoints/${paused.id}/replay`,
  settings: `/t/${tenant}/endpoints/${id}/settings`,
  deliveries: `/t/${tenant}/deliveries`,
  delivery: `/t/${tenant}/deliveries/${delivery.id}`,
  retracted: `/t/${tenant}/deliveries/${retracted.id}`,
  events: `/t/${tenant}/events`,
  "events-search": "/t/busy/events?q=ana",
  "events-paged": `/t/busy/events?page=3&trail=${next}&cursor=${next}`,
  event: `/t/${tenant}/events?id=${event}`,
  catalogue: `/t/${tenant}/catalogue?type=order.paid`,
  deprecated: `/t/${tenant}/catalogue?type=order.placed`,
  connections: `/t/${tenant}/connections`,
  usage: `/t/${tenant}/usage`,
  audit: `/t/${tenant}/audit`,
  account: `/t/${tenant}/account`,
  keys: `/t/${tenant}/account/keys`,
  deletion: `/t/${tenant}/account/delete`,
};

/** @type {import("playwright-core").BrowserContextOptions[]} */
const READERS = [
  { locale: "en-US", colorScheme: "light", viewport: { width: 1000, height: 720 } },
  { locale: "pt-BR", colorScheme: "dark", viewport: { width: 360, height: 740 } },
];

for (const reader of READERS) {
  test(`every page is accessible and fits, in ${reader.locale} and ${reader.colorScheme}`, () =>
    visit(browser, reader, async (page) => {
      await page.goto(portal);
      const found = await flaws(page);
      await page.locator("#key").fill(adminKey);
      await page.keyboard.press("Enter");
      await page.waitForURL(`${portal}/fleet`);
      for (const [name, path] of Object.entries(PAGES)) {
        assert.equal((await page.goto(portal + path))?.status(), 200, path);
        await photograph(page, `${reader.colorScheme}-${name}`);
        found.push(...(await flaws(page)));
      }
      assert.deepEqual(found, []);
    }));
}
