// The journey that every way of showing the portal must allow.

import assert from "node:assert/strict";
import { follow, press, see } from "./chromium.mjs";
import { api, deliver, origin } from "./platform.mjs";

/**
 * Create, test, fail, read the response, fix, resend.
 * @param {import("./chromium.mjs").Screen} screen
 * @param {string} tenant
 */
export async function mendAnEndpoint(screen, tenant) {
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
  await see(screen, "Saved. The change applies");
  await screen.getByLabel("Status").selectOption("Retrying");
  await press(screen, "Filter");
  await screen.getByRole("link", { name: "Clear" }).waitFor();
  await follow(screen, "order.paid");
  await press(screen, "Resend");
  await screen.getByRole("heading", { name: "order.paid Delivered" }).waitFor();
  await see(screen, "9007199254740993");
}
