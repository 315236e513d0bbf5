import { createHmac, timingSafeEqual } from "node:crypto";

const TOLERANCE_SECONDS = 300;

/**
 * @param {Buffer} body
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {string} secret
 */
export function verifyWebhook(body, headers, secret) {
  headers = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  const fields = new URLSearchParams(String(headers["SIGNATURE-HEADER"]).replaceAll(",", "&"));
  const time = fields.get("t");
  const isFresh = Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS;

  const expected = createHmac("sha256", secret).update(`${time}.`).update(body).digest();
  const signatures = fields.getAll("v1").map((hex) => Buffer.from(hex, "hex"));
  return isFresh && signatures.some((it) => it.length === expected.length && timingSafeEqual(it, expected));
}
