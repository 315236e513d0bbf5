// Usage: node verify.mjs PROFILE SECRET BODY HEADERS_AS_JSON
// Checks a request as a receiver written for that provider would, and prints `accepted` or `refused`.

import { createPublicKey, verify as verifySignature } from "node:crypto";
import { verify as verifyGitHub } from "@octokit/webhooks-methods";
import Stripe from "stripe";
import { Webhook } from "svix";

const [profile, secret, body, headersAsJson] = process.argv.slice(2);
/** @type {Record<string, string>} */
const headers = JSON.parse(headersAsJson);

/** @type {Record<string, () => unknown>} */
const verifiers = {
  stripe: () => Stripe.webhooks.constructEvent(body, headers["stripe-signature"], secret),
  github: () => verifyGitHub(secret, body, headers["x-hub-signature-256"]),
  svix: () => new Webhook(secret).verify(body, headers),
  // The Standard Webhooks libraries know only `v1`, so this follows the specification's text.
  "standard-ed25519": () => {
    const x = Buffer.from(secret.replace("whpk_", ""), "base64").toString("base64url");
    const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
    const [version, signature] = headers["webhook-signature"].split(",");
    const signed = Buffer.from(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`);
    return version === "v1a" && verifySignature(null, signed, key, Buffer.from(signature, "base64"));
  },
};

try {
  console.log((await verifiers[profile]()) ? "accepted" : "refused");
} catch (error) {
  console.error(String(error));
  console.log("refused");
}
