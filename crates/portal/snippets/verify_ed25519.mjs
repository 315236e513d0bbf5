import { createPublicKey, verify } from "node:crypto";

const TOLERANCE_SECONDS = 300;

/**
 * @param {Buffer} body
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {string} publicKey
 */
export function verifyWebhook(body, headers, publicKey) {
  headers = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  const id = headers["ID-HEADER"];
  const time = headers["TIMESTAMP-HEADER"];
  const isFresh = Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS;

  const x = Buffer.from(publicKey.replace(/^whpk_/, ""), "base64").toString("base64url");
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
  const signed = Buffer.concat([Buffer.from(`${id}.${time}.`), body]);
  const signatures = String(headers["SIGNATURE-HEADER"])
    .split(" ")
    .map((it) => Buffer.from(it.replace(/^v1a,/, ""), "base64"));
  return isFresh && signatures.some((it) => verify(null, signed, key, it));
}
