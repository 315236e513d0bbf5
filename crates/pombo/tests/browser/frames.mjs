// A frame shows only the session of the link that its host page drew. tests/it/portal/browser.rs runs this.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { follow, launch, reload, see, visit } from "./chromium.mjs";
import { account, anotherSite, api, eventually, link, origin, portal, serve } from "./platform.mjs";

/** @typedef {import("playwright-core").Page} Page */

const ENDED = "Your session has ended";

const [server, blocking, allowing, caching] = await Promise.all([
  serve(),
  launch(),
  launch({ thirdPartyCookies: true }),
  launch({ keepsPagesAlive: true }),
]);
after(async () => {
  await Promise.all([blocking, allowing, caching].map((browser) => browser.close()));
  server.close().closeAllConnections();
});

for (const tenant of ["first", "second"]) {
  await api("POST", `/tenants/${tenant}/endpoints`, {
    url: `${origin}/ok`,
    description: `Shop of ${tenant}`,
  });
}

/** @type {(tenant: string) => Promise<string>} */
const linkOf = (tenant) => link(tenant, { role: tenant === "first" ? "admin" : "viewer" });

/** @type {(tenant: string) => Promise<string>} */
const frameOf = async (tenant) => `<iframe src="${await linkOf(tenant)}" width="1200" height="600"></iframe>`;

/**
 * The first tenant's admin goes as far as an endpoint's page.
 * @param {Page} page
 * @param {string} site
 */
async function visitAsFirst(page, site) {
  await page.goto(`${site}/account?first`);
  await follow(page.frameLocator("iframe"), "Shop of first");
  await see(page.frameLocator("iframe"), "Signature");
}

/** @param {Page} page */
async function assertEnded(page) {
  await page.waitForFunction(() => document.title === "pombo:session-ended");
  await see(page.frameLocator("iframe"), ENDED);
}

for (const { name, browser, site } of [
  { name: "another site that gets no cookies", browser: blocking, site: anotherSite },
  { name: "another site that gets cookies", browser: allowing, site: anotherSite },
  { name: "the portal's own site", browser: allowing, site: origin },
]) {
  test(`Back, Forward and a reload bring back nobody's session, in ${name}`, () =>
    visit(browser, {}, async (page) => {
      await page.goto(await linkOf("first"));
      await see(page, "Shop of first");
      account.html = await frameOf("first");
      await visitAsFirst(page, site);
      account.html = await frameOf("second");
      await page.goto(`${site}/account?second`);
      await see(page.frameLocator("iframe"), "Shop of second");

      account.html = await frameOf("second");
      await page.goBack();
      await assertEnded(page);
      await reload(page.frames()[1]);
      await assertEnded(page);
      await page.goForward();
      await assertEnded(page);

      account.html = await frameOf("second");
      await page.reload();
      await see(page.frameLocator("iframe"), "Shop of second");
    }));
}

test("a frame that a script adds opens its new link on Back", () =>
  visit(blocking, {}, async (page) => {
    const scripted = async (/** @type {string} */ tenant) =>
      `<body><script>
        const frame = document.createElement("iframe");
        Object.assign(frame, { src: "${await linkOf(tenant)}", width: 1200, height: 600 });
        document.body.append(frame);
      </script>`;
    account.html = await scripted("first");
    await visitAsFirst(page, anotherSite);
    await page.goto(`${anotherSite}/ok`);

    account.html = await scripted("second");
    await page.goBack();
    await see(page.frameLocator("iframe"), "Shop of second");
  }));

test("a frame that is given another link, or emptied, does not go back to its earlier session", () =>
  visit(blocking, {}, async (page) => {
    for (const next of [await linkOf("second"), "about:blank"]) {
      account.html = await frameOf("first");
      await page.goto(`${anotherSite}/ok`);
      await visitAsFirst(page, anotherSite);
      await page.locator("iframe").evaluate((frame, address) => frame.setAttribute("src", address), next);
      await page.frames()[1].waitForURL(next === "about:blank" ? next : `${portal}/t/second`);

      await page.evaluate(() => history.back());
      await assertEnded(page);
    }
  }));

test("two frames keep their own sessions through a reload, until the platform ends one", () =>
  visit(blocking, {}, async (page) => {
    account.html = (await frameOf("first")) + (await frameOf("second"));
    await page.goto(`${anotherSite}/account`);
    const [, first, second] = page.frames();
    await see(first, "Shop of first");
    await see(second, "Shop of second");

    await reload(first);
    await reload(second);
    await see(first, "Shop of first");
    await see(second, "Shop of second");

    await api("DELETE", "/tenants/first/portal-sessions?user=ana@example.com");
    await reload(first);
    await see(first, ENDED);
    await follow(second, "Shop of second");
    await see(second, "Signature");
  }));

test("a host page that the browser kept alive comes back without its session", () =>
  visit(caching, {}, async (page) => {
    account.caching = "private";
    // Playwright loses sight of a page that comes back from that cache, so the page reports on its own frame.
    account.html = `${await frameOf("first")}<script>
      const report = () => fetch("/report?" + encodeURIComponent(frames[0].document.body.innerText));
      onpageshow = ({ persisted }) => persisted && report() && setInterval(report, 100);
    </script>`;
    await visitAsFirst(page, origin);
    /** @type {string[]} */
    const shown = [];
    server.on("request", ({ url = "" }) => url.startsWith("/report?") && shown.push(decodeURIComponent(url)));
    await page.goto(`${origin}/ok`);

    await page.evaluate("setTimeout(() => history.back())");
    await eventually(async () => shown.some((text) => text.includes(ENDED)));
    assert.ok(!shown.join().includes("first"), shown.join());
  }));
