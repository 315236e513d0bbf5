import { createPrivateKey, randomUUID, sign } from "node:crypto";

const { CONNECTION_URL: url = "", CONNECTION_SECRET: secret = "" } = process.env;
const body = JSON.stringify({ order: 1042 });

const id = randomUUID(); // Keep it the same when you retry.
const time = String(Math.floor(Date.now() / 1000));
const seed = Buffer.from(secret.replace(/^whsk_/, ""), "base64").subarray(0, 32);
const pkcs8 = Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), seed]);
const key = createPrivateKey({ key: pkcs8, format: "der", type: "pkcs8" });
const signature = sign(null, Buffer.from(`${id}.${time}.${body}`), key).toString("base64");
const headers = {
  "content-type": "application/json",
  "ID-HEADER": id,
  "TIMESTAMP-HEADER": time,
  "SIGNATURE-HEADER": `v1a,${signature}`,
};
console.log((await fetch(url, { method: "POST", headers, body })).status);
