import { createHmac, timingSafeEqual } from "node:crypto";

/**
 * @param {Buffer} body
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {string} secret
 */
export function verifyWebhook(body, headers, secret) {
  headers = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  const expected = Buffer.from(`DIGEST-PREFIX${createHmac("sha256", secret).update(body).digest("base64")}`);
  const signature = Buffer.from(String(headers["SIGNATURE-HEADER"]));
  return signature.length === expected.length && timingSafeEqual(signature, expected);
}
