// What stands around Pombo: a proxy that puts it under a path, a platform that embeds it, and a customer's receiver.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { setTimeout } from "node:timers/promises";

const { POMBO = "", ADMIN_KEY = "", PORT, TLS_CERTIFICATE, TLS_KEY } = process.env;

/** Long enough for a loaded machine. Only a failing test waits it out. */
export const WAIT_TIMEOUT_MS = 60_000;

export const origin = `${TLS_KEY ? "https" : "http"}://127.0.0.1:${PORT}`;
export const anotherSite = origin.replace("127.0.0.1", "localhost");
export const portal = `${origin}/hooks/portal`;
export const adminKey = ADMIN_KEY;
export const MARKUP = `<img src=x onerror="document.title='ran'"></pre><script>document.title='ran'</script>`;

/** What docs/portal.md asks of a frame that has a sandbox. */
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-downloads";
const LISTENER = "<script>onmessage = ({ data }) => { document.title = data.type; };</script>";

/** @type {Record<string, [number, string]>} */
const REPLIES = {
  "/ok": [200, '{"received": 9007199254740993}'],
  "/broken": [500, '{"error": "the orders table is locked"}'],
  "/markup": [502, MARKUP],
};

/** What the platform's page `/account` shows. A test changes it, as signing in as someone else would. */
export const account = { html: "", caching: "no-store" };

export async function serve() {
  const server = TLS_KEY ? createSecureServer({ cert: TLS_CERTIFICATE, key: TLS_KEY }) : createServer();
  server.on("request", (incoming, outgoing) => {
    const { url = "", method, headers } = incoming;
    const { pathname, searchParams } = new URL(url, origin);
    if (pathname.startsWith("/hooks/")) {
      // As nginx does by default, it names the server behind it as the host.
      const options = { method, headers: { ...headers, host: new URL(POMBO).host } };
      const forwarded = request(POMBO + url.slice("/hooks".length), options, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
      );
      incoming.pipe(forwarded);
    } else if (pathname === "/platform") {
      const sandbox = searchParams.has("sandboxed") ? `sandbox="${SANDBOX}"` : "";
      const frame = `<iframe src="${searchParams.get("link")}" ${sandbox} width="1200" height="900"></iframe>`;
      outgoing.writeHead(200, { "Content-Type": "text/html" }).end(LISTENER + frame);
    } else if (pathname === "/account") {
      const headers = { "Content-Type": "text/html", "Cache-Control": account.caching };
      outgoing.writeHead(200, headers).end(LISTENER + account.html);
    } else {
      const [status, body] = REPLIES[pathname] ?? [404, ""];
      outgoing.writeHead(status).end(body);
    }
  });
  await once(server.listen(Number(PORT), "127.0.0.1"), "listening");
  return server;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
export async function api(method, path, body) {
  const headers = { Authorization: `Bearer ${ADMIN_KEY}` };
  const response = await fetch(`${POMBO}/v1${path}`, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  assert.ok(response.ok, text);
  return text && JSON.parse(text);
}

/**
 * @param {string} tenant
 * @param {{user?: string, role?: string, locale?: string}} [session]
 * @returns {Promise<string>}
 */
export async function link(tenant, session) {
  const fields = { user: "ana@example.com", role: "admin", ...session };
  return (await api("POST", `/tenants/${tenant}/portal-sessions`, fields)).url;
}

/** @type {(tenant: string, path: string, fields?: object) => Promise<{id: string, secret: string}>} */
export const endpoint = (tenant, path, fields) =>
  api("POST", `/tenants/${tenant}/endpoints`, { url: origin + path, description: "Shop", ...fields });

/**
 * Polls until the probe finds something.
 * @template T
 * @param {() => Promise<T | false>} probe
 * @returns {Promise<T>}
 */
export async function eventually(probe) {
  for (const end = Date.now() + WAIT_TIMEOUT_MS; Date.now() < end; await setTimeout(50)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`waited in vain for ${probe}`);
}

/**
 * Sends an event to a tenant that has one endpoint, and gives its delivery after the first attempt.
 * @param {string} tenant
 * @param {string} id
 * @returns {Promise<{id: string}>}
 */
export async function deliver(tenant, id) {
  await api("POST", "/events", { tenant, id, type: "order.paid", data: { total: 197, note: MARKUP } });
  return eventually(async () => {
    const [delivery] = (await api("GET", `/tenants/${tenant}/deliveries?event=${id}`)).data;
    return delivery.attempt_count > 0 && delivery;
  });
}

export async function fillCatalogue() {
  const total = { type: "number", description: "In the shop's currency." };
  await api("PUT", "/event-types/order.paid", {
    description: "An order was paid in full.",
    example: {
      data: { total: 197, loja: { email: "shop@example.com" } },
      context: { contato: { email: "ana@example.com" } },
    },
    schema: { type: "object", required: ["total"], properties: { total } },
  });
  await api("PUT", "/event-types/order.refunded", { description: "An order's payment was returned." });
}
