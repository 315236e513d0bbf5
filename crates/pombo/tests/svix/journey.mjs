// Usage: node journey.mjs svix-1|svix-2
// Uses the server at SVIX_URL, with SVIX_TOKEN, through that version of Svix's SDK.

import { notEqual, ok, rejects, deepStrictEqual as same } from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

const alias = process.argv[2];
const { SVIX_URL: serverUrl, SVIX_TOKEN: token } = process.env;
// Without a URL, the SDK would call Svix's cloud.
if (!alias || !serverUrl || !token)
  throw new Error("Usage: SVIX_URL=... SVIX_TOKEN=... node journey.mjs ALIAS");
const { ApiException, Svix, Webhook } = await import(alias);
const api = new Svix(token, { serverUrl });

const OLD = alias === "svix-1";
// Version 2 renamed these.
const [PUT, PUT_HEADERS, FILTER] = OLD
  ? ["update", "updateHeaders", "filterTypes"]
  : ["upsert", "setHeaders", "eventTypes"];

// Other runs share the server.
const APP = `js-${randomBytes(6).toString("hex")}`;
const [PAID, SENT, GONE] = ["paid", "sent", "gone"].map((name) => `${APP}.${name}`);
const ORDER = { order: 1042, city: "São Paulo" };
const EXAMPLE = { order: 1 };
const SINCE = new Date(Date.now() - 5 * 60_000);
const [SUCCESS, FAIL] = [0, 2];
const newSecret = () => `whsec_${randomBytes(24).toString("base64")}`;
const SECRET = newSecret();

/** @type {{endpoint: string, id: string, headers: import("node:http").IncomingHttpHeaders, body: string}[]} */
const requests = [];
const receiver = createServer(async (request, response) => {
  const { url = "", headers } = request;
  const body = await text(request);
  const fails = url === "/flaky" && idsAt("flaky").length === 0;
  requests.push({ endpoint: url.slice(1), id: String(headers["svix-id"]), headers, body });
  response.writeHead(fails ? 500 : 200).end("thanks");
});
await once(receiver.listen(0, "127.0.0.1"), "listening");
const hook = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (receiver.address()).port}`;

/** @param {() => unknown} read @param {unknown} expected */
async function eventually(read, expected) {
  const deadline = Date.now() + 30_000;
  let actual = await read();
  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadline) {
    await setTimeout(50);
    actual = await read();
  }
  same(actual, expected);
}

/** Returns the error's body. @param {number} status @param {Promise<unknown>} call */
async function refused(status, call) {
  await rejects(call, ApiException, `expected ${status}`);
  const error = /** @type {any} */ (await call.catch((error) => error));
  same(error.code, status);
  return error.body;
}

/**
 * One field of every item, sorted. The pages are small, so that most lists have several.
 * @param {(options: object) => Promise<{data: any[], done: boolean, iterator: string}>} call
 */
async function listed(call, field = "id", filters = {}) {
  const values = [];
  let iterator;
  for (let pages = 0; pages < 500; pages++) {
    const page = await call({ limit: 2, iterator, ...filters });
    ok(page.data.length <= 2, "the page is over its limit");
    values.push(...page.data.map((item) => item[field]));
    if (page.done) return values.sort();
    iterator = page.iterator;
  }
  throw new Error("the list does not end");
}

/** @param {string} endpoint */
function idsAt(endpoint) {
  return requests.flatMap((request) => (request.endpoint === endpoint ? [request.id] : [])).sort();
}

/** @param {string} endpoint @param {{id: string}} message */
async function arrival(endpoint, { id }) {
  await eventually(() => idsAt(endpoint).includes(id), true);
  return requests.filter((request) => request.endpoint === endpoint && request.id === id)[0];
}

/** @param {string} eventType */
function send(eventType, fields = {}, options = {}) {
  return api.message.create(APP, { eventType, payload: ORDER, ...fields }, options);
}

/** @param {string} id */
async function payloadOf(id) {
  return (await api.message.get(APP, id, { withContent: true })).payload;
}

async function applications() {
  const wanted = { name: "Acme", uid: APP, metadata: { plan: "free" } };
  const app = await api.application.create(wanted);
  same([app.id.slice(0, 4), app.name, app.uid, app.metadata], ["app_", "Acme", APP, { plan: "free" }]);
  ok(app.createdAt > SINCE, `created at ${app.createdAt}`);
  same((await refused(409, api.application.create(wanted))).code, "conflict");
  same((await api.application.getOrCreate(wanted)).id, app.id);
  same([(await api.application.get(app.id)).uid, (await api.application.get(APP)).id], [APP, app.id]);
  const put = await api.application[PUT](APP, { name: "Acme Ltd", uid: APP });
  same([put.id, put.name], [app.id, "Acme Ltd"]);
  const patched = await api.application.patch(APP, { metadata: { plan: "pro" } });
  same([patched.name, patched.metadata], ["Acme Ltd", { plan: "pro" }]);

  const b = await api.application.getOrCreate({ name: "b", uid: `${APP}-b` });
  const c = await api.application.getOrCreate({ name: "c", uid: `${APP}-c` });
  const ours = [app.id, b.id, c.id].sort();
  const found = (await listed((page) => api.application.list(page))).filter((id) => ours.includes(id));
  same(found, ours);
  await api.application.delete(c.uid);
  same((await refused(404, api.application.get(c.id))).code, "not_found");
}

async function validation() {
  const body = await refused(422, api.application.create({ name: "Acme", uid: "has a space" }));
  same(body.detail[0].loc[0], "body");
}

async function eventTypes() {
  const schemas = { 1: { type: "object", examples: [EXAMPLE] } };
  for (const name of [PAID, SENT, GONE])
    same((await api.eventType.create({ name, description: "New", schemas })).name, name);
  same((await api.eventType.get(PAID)).schemas, schemas);
  same((await api.eventType[PUT](SENT, { description: "Shipped" })).description, "Shipped");
  await api.eventType.delete(GONE);
  same((await api.eventType.get(GONE)).archived, true);
  const names = async (filters = {}) =>
    (await listed((page) => api.eventType.list(page), "name", filters)).filter((n) => n.startsWith(APP));
  same(await names(), [PAID, SENT]);
  same(await names({ includeArchived: true }), [GONE, PAID, SENT]);
}

async function endpoints() {
  const filters = { all: {}, eu: { [FILTER]: [PAID], channels: ["eu"] }, us: { channels: ["us"] } };
  for (const [uid, fields] of Object.entries(filters)) {
    const { id } = await api.endpoint.create(APP, { url: `${hook}/${uid}`, uid, secret: SECRET, ...fields });
    same([id.slice(0, 3), (await api.endpoint.get(APP, id)).uid], ["ep_", uid]);
  }
  const put = await api.endpoint[PUT](APP, "us", { url: `${hook}/us`, uid: "us", channels: ["ca"] });
  same(put.channels, ["ca"]);
  await api.endpoint.patch(APP, "eu", { description: "Europe" });
  const eu = await api.endpoint.get(APP, "eu");
  same([eu.url, eu.description, eu.channels, eu[FILTER]], [`${hook}/eu`, "Europe", ["eu"], [PAID]]);
  same(await listed((page) => api.endpoint.list(APP, page), "uid"), ["all", "eu", "us"]);
}

async function headers() {
  await api.endpoint[PUT_HEADERS](APP, "eu", { headers: { "x-shop": "1", Authorization: "Bearer made-up" } });
  await api.endpoint.patchHeaders(APP, "eu", { headers: { "x-region": "eu" } });
  const stored = await api.endpoint.getHeaders(APP, "eu");
  same(stored.headers, { "x-shop": "1", "x-region": "eu" });
  same(stored.sensitive.join().toLowerCase(), "authorization");
}

async function messages() {
  const eventId = "order-1042";
  const paid = await send(PAID, { channels: ["eu"], eventId });
  same([paid.id.slice(0, 4), paid.eventType, paid.eventId, paid.channels], ["msg_", PAID, eventId, ["eu"]]);
  await refused(409, send(PAID, { eventId }));
  const sent = await send(SENT, { channels: ["eu", "ca"] });
  const plain = await send(PAID, {}, { idempotencyKey: APP });
  same((await send(PAID, {}, { idempotencyKey: APP })).id, plain.id);
  same([(await api.message.get(APP, eventId)).id, await payloadOf(paid.id)], [paid.id, ORDER]);

  const ids = (filters = {}) => listed((page) => api.message.list(APP, page), "id", filters);
  const everything = [paid.id, sent.id, plain.id].sort();
  await eventually(ids, everything);
  same(await ids({ channel: "ca" }), [sent.id]);
  same(await ids({ eventTypes: [GONE, SENT] }), [sent.id]);
  same(await ids({ before: SINCE }), []);
  // With `after` alone, Svix starts at the oldest page, where `iterator` leads nowhere.
  same(await ids({ after: SINCE, before: new Date(Date.now() + 60_000) }), everything);

  await eventually(() => ["all", "eu", "us"].map(idsAt), [everything, [paid.id], [sent.id]]);
  const request = await arrival("eu", paid);
  same(JSON.parse(request.body), ORDER);
  same([request.headers.authorization, request.headers["x-region"]], ["Bearer made-up", "eu"]);
  return { paid: paid.id, everything };
}

/** @param {{paid: string, everything: string[]}} published */
async function attempts({ paid, everything }) {
  const log = api.messageAttempt;
  const byEndpoint = (filters = {}) => listed((p) => log.listByEndpoint(APP, "all", p), "msgId", filters);
  await eventually(() => byEndpoint({ status: SUCCESS }), everything);
  // Version 1 leaves the status out of the query.
  if (!OLD) same(await byEndpoint({ status: FAIL }), []);
  const byMessage = (/** @type {string} */ field) => listed((page) => log.listByMsg(APP, paid, page), field);
  await eventually(() => byMessage("url"), [`${hook}/all`, `${hook}/eu`]);
  same(await listed((page) => log.listAttemptedMessages(APP, "all", page)), everything);
  same(await listed((page) => log.listAttemptedDestinations(APP, paid, page), "uid"), ["all", "eu"]);
  await eventually(async () => (await api.endpoint.getStats(APP, "all")).success, 3);

  await log.resend(APP, paid, "eu");
  await eventually(() => idsAt("eu"), [paid, paid]);
  await eventually(() => byMessage("responseStatusCode"), [200, 200, 200]);
}

/** @param {string} message */
async function expunging(message) {
  const log = api.messageAttempt;
  const [attempt] = (await log.listByMsg(APP, message, { withContent: true })).data;
  same([attempt.response, (await log.get(APP, message, attempt.id)).response], ["thanks", "thanks"]);
  await log.expungeContent(APP, message, attempt.id);
  same((await log.get(APP, message, attempt.id)).response, "EXPUNGED");
  await api.message.expungeContent(APP, message);
  same(await payloadOf(message), { expired: true });
}

async function example() {
  // An example may obey the endpoint's filters, so it goes to the one that has none.
  const message = await api.endpoint.sendExample(APP, "all", { eventType: PAID });
  same(JSON.parse((await arrival("all", message)).body), EXAMPLE);
}

async function recovery() {
  await api.endpoint.create(APP, { url: `${hook}/flaky`, uid: "flaky", secret: SECRET });
  const message = await send(SENT);
  const codes = () => listed((p) => api.messageAttempt.listByEndpoint(APP, "flaky", p), "responseStatusCode");
  await eventually(async () => (await codes()).includes(500), true);
  await api.endpoint.recover(APP, "flaky", { since: SINCE });
  await eventually(async () => new Set(await codes()), new Set([200, 500]));
  same(new Set(idsAt("flaky")), new Set([message.id]));
}

async function rotation() {
  const current = async () => (await api.endpoint.getSecret(APP, "all")).key;
  same(await current(), SECRET);
  const chosen = newSecret();
  await api.endpoint.rotateSecret(APP, "all", { key: chosen });
  same(await current(), chosen);
  await api.endpoint.rotateSecret(APP, "all", {});
  const generated = await current();
  notEqual(generated, chosen);
  const request = await arrival("all", await send(PAID));
  for (const secret of [SECRET, chosen, generated]) new Webhook(secret).verify(request.body, request.headers);
}

function signatures() {
  for (const request of requests) new Webhook(SECRET).verify(request.body, request.headers);
}

async function portal() {
  const customer = new Svix((await api.authentication.appPortalAccess(APP, {})).token, { serverUrl });
  same(await listed((page) => customer.endpoint.list(APP, page), "uid"), ["all", "eu", "flaky", "us"]);
  await refused(404, customer.endpoint.list(`${APP}-b`));
}

await applications();
await validation();
await eventTypes();
await endpoints();
await headers();
const published = await messages();
await attempts(published);
await expunging(published.paid);
await example();
await recovery();
await rotation();
signatures();
await portal();
receiver.close().closeAllConnections();
