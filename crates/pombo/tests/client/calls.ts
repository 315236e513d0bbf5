// Ordinary calls, with no cast. Each `@ts-expect-error` is a mistake that the types must catch.

import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { components, paths, webhooks } from "./generated/pombo.js";

type Schemas = components["schemas"];

const { POMBO, ADMIN_KEY, RECEIVER: url = "" } = process.env;
const pombo = createClient<paths>({ baseUrl: POMBO, headers: { Authorization: `Bearer ${ADMIN_KEY}` } });

const TENANT = "/v1/tenants/{tenant}";
const ENDPOINTS = "/v1/tenants/{tenant}/endpoints";
const ENDPOINT = "/v1/tenants/{tenant}/endpoints/{id}";
const acme = { path: { tenant: "acme" } };
const erp = { path: { tenant: "acme", id: "erp" } };

async function ok<T>(call: Promise<{ data?: T; error?: Schemas["Problem"] }>): Promise<T> {
  const { data, error } = await call;
  assert.ok(data !== undefined, error?.detail);
  return data;
}

async function refusal(call: Promise<{ error?: Schemas["Problem"] }>) {
  return (await call).error?.code;
}

async function tenants() {
  await ok(pombo.PATCH(TENANT, { params: acme, body: { metadata: { plan: "gold", seats: 3 } } }));
  await ok(pombo.PATCH(TENANT, { params: acme, body: { metadata: { seats: null } } }));
  const read = await ok(pombo.GET(TENANT, { params: acme }));
  const name: string | null = read.name;
  assert.deepEqual([name, read.metadata?.plan], [null, "gold"]);
  const saved = await ok(pombo.PUT(TENANT, { params: acme, body: { ...read, name: "Acme" } }));
  assert.deepEqual(saved, { ...read, name: "Acme" });
}

async function eventTypes() {
  const path = "/v1/event-types/{name}";
  const params = { path: { name: "order.paid" } };
  const example = { data: { total: 197 }, context: { contato: { nome: "Ana" } } };
  await ok(pombo.PUT(path, { params, body: { example, schema: { type: "object", required: ["total"] } } }));
  const read = await ok(pombo.GET(path, { params }));
  assert.deepEqual(await ok(pombo.PUT(path, { params, body: read })), read);
}

async function endpoints() {
  await ok(
    pombo.PUT(ENDPOINT, {
      params: erp,
      body: {
        url,
        paused: true,
        filter: { "data.total": 197 },
        template: { total: "{{data.total}}" },
        metadata: { erp: 7 },
        headers: { "X-Old": "1", "X-Kept": "2" },
        oauth2: { token_url: url, client_id: "id", client_secret: "secret" },
      },
    }),
  );
  const patch = { headers: { "X-Old": null }, oauth2: { scope: "orders" }, rate_limit: null };
  const patched = await ok(pombo.PATCH(ENDPOINT, { params: erp, body: patch }));
  assert.deepEqual([Object.keys(patched.headers), patched.oauth2?.scope], [["X-Kept"], "orders"]);

  const read = await ok(pombo.GET(ENDPOINT, { params: erp }));
  assert.deepEqual(await ok(pombo.PUT(ENDPOINT, { params: erp, body: read })), read);
  assert.deepEqual(await ok(pombo.PATCH(ENDPOINT, { params: erp, body: read })), read);
  const failingSince: string | null = read.health.failing_since;
  assert.equal(failingSince, null);
  // @ts-expect-error Only the reply that creates an endpoint has its secret.
  const secret: string | null = read.secret;
  assert.equal(secret, undefined);

  const sample = { data: { total: 1 }, context: { contato: {} } };
  const body = { filter: { "data.total": 197 }, sample };
  assert.equal((await ok(pombo.POST(`${TENANT}/preview`, { params: acme, body }))).matches, false);

  assert.equal(await refusal(pombo.POST(ENDPOINTS, { params: acme, body: {} })), "invalid");
  const nulled = { url, headers: { "X-Old": null } };
  // @ts-expect-error Only a patch can null a header.
  assert.equal(await refusal(pombo.POST(ENDPOINTS, { params: acme, body: nulled })), "invalid");
  // @ts-expect-error A filter is an object.
  assert.equal(await refusal(pombo.PATCH(ENDPOINT, { params: erp, body: { filter: "paid" } })), "invalid");
}

async function rotation() {
  const path = `${ENDPOINT}/secret/rotate` as const;
  const overlapping = await ok(pombo.POST(path, { params: erp }));
  const until: string | null = overlapping.previous_secret_until;
  assert.notEqual(until, null);
  const body = { secret: "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=" };
  assert.equal(await refusal(pombo.POST(path, { params: erp, body })), "overlap_running");
  const abrupt = await ok(pombo.POST(path, { params: erp, body: { overlap_seconds: 0 } }));
  assert.equal(abrupt.previous_secret_until, null);
}

async function publishing() {
  const event = { tenant: "acme", type: "order.paid", data: { total: 197 } };
  const body = { ...event, id: "e1", context: { contato: { nome: "Ana" } }, subjects: ["ana"] };
  assert.equal((await ok(pombo.POST("/v1/events", { body }))).deliveries, 1);
  const events = ["e2", "e3"].map((id) => ({ ...event, id }));
  assert.equal((await ok(pombo.POST("/v1/events/batch", { body: { events } }))).results.length, 2);
  assert.equal(await refusal(pombo.POST("/v1/events", { body: { ...event, data: {} } })), "schema_mismatch");
  // @ts-expect-error An event needs a type.
  assert.equal(await refusal(pombo.POST("/v1/events", { body: { tenant: "acme", data: 1 } })), "invalid");
}

async function lists() {
  const ids: string[] = [];
  let cursor: string | null = "";
  while (cursor !== null) {
    const params = { ...acme, query: { limit: 2, cursor } };
    const page: Schemas["EventPage"] = await ok(pombo.GET(`${TENANT}/events`, { params }));
    ids.push(...page.data.map((event) => event.id));
    cursor = page.next;
  }
  assert.deepEqual(ids.sort(), ["e1", "e2", "e3"]);

  const { data, next } = await ok(pombo.GET(`${TENANT}/deliveries`, { params: acme }));
  const statusCodes: (number | null)[] = data.map((delivery) => delivery.last_status_code);
  assert.deepEqual([statusCodes, next], [[null, null, null], null]);
}

async function retractionAndErasure() {
  const body = { since: "2020-01-01T00:00:00Z", type: "order.*", dry_run: true };
  const estimate = await ok(pombo.POST("/v1/retractions", { body }));
  assert.deepEqual([estimate.events, "complete" in estimate], [3, true]);

  for (const body of [{ subject: "ana" }, { event: "e2" }, { all: true }]) {
    assert.equal((await ok(pombo.POST(`${TENANT}/erasures`, { params: acme, body }))).erased, 1);
  }
}

type Notice = webhooks[keyof webhooks]["post"]["requestBody"]["content"]["application/json"];

/** Only compiled: a notice's `type` tells what its `data` holds. */
export function statusCodeOf(notice: Notice): number | null {
  if (notice.type === "pombo.delivery.exhausted") return notice.data.status_code;
  // @ts-expect-error No other notice has one.
  return notice.data.status_code;
}

for (const step of [tenants, eventTypes, endpoints, rotation, publishing, lists, retractionAndErasure]) {
  await step();
}
