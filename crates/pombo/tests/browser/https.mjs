// The portal behind a proxy that ends TLS and strips a path. tests/it/portal/browser.rs runs this.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { follow, launch, press, see, visit } from "./chromium.mjs";
import { mendAnEndpoint } from "./mending.mjs";
import { fillCatalogue, link, origin, portal, serve } from "./platform.mjs";

const [server, browser] = await Promise.all([serve(), launch(), fillCatalogue()]);
after(async () => {
  await browser.close();
  server.close().closeAllConnections();
});

test("every request stays under the public URL, and the cookies are for it alone", () =>
  visit(browser, {}, async (page) => {
    /** @type {string[]} */
    const strays = [];
    page.on("request", (request) => request.url().startsWith(portal) || strays.push(request.url()));
    const cookies = async () =>
      (await page.context().cookies()).map(({ name, secure, path }) => `${name} ${secure} ${path}`).sort();

    await page.goto(await link("secure"));
    await mendAnEndpoint(page, "secure");
    await page.goto(`${portal}/`);
    await follow(page, "Connections");
    await page.getByLabel("Name").fill("Billing");
    await press(page, "Create connection");
    await see(page, `${origin}/hooks/in/con_`);
    await press(page, "Português");
    await see(page, "Como assinar");
    const kept = ["forms", "language", "session"].map((name) => `pombo_${name} true /hooks/portal`);
    assert.deepEqual(await cookies(), kept);

    await press(page, "Sair");
    await see(page, "Você saiu");
    assert.deepEqual(await cookies(), [kept[1]]);
    assert.deepEqual(strays, []);
  }));
