import { createHmac, timingSafeEqual } from "node:crypto";

const TOLERANCE_SECONDS = 300;

/**
 * @param {Buffer} body
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {string} secret
 */
export function verifyWebhook(body, headers, secret) {
  headers = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  const id = headers["ID-HEADER"];
  const time = headers["TIMESTAMP-HEADER"];
  const isFresh = Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS;

  const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  const digest = createHmac("sha256", key).update(`${id}.${time}.`).update(body).digest("base64");
  const expected = Buffer.from(`v1,${digest}`);
  const signatures = String(headers["SIGNATURE-HEADER"])
    .split(" ")
    .map((it) => Buffer.from(it));
  return isFresh && signatures.some((it) => it.length === expected.length && timingSafeEqual(it, expected));
}
