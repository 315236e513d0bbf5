import { createHmac, randomUUID } from "node:crypto";

const { CONNECTION_URL: url = "", CONNECTION_SECRET: secret = "" } = process.env;
const body = JSON.stringify({ order: 1042 });

const id = randomUUID(); // Keep it the same when you retry.
const time = String(Math.floor(Date.now() / 1000));
const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
const digest = createHmac("sha256", key).update(`${id}.${time}.${body}`).digest("base64");
const headers = {
  "content-type": "application/json",
  "ID-HEADER": id,
  "TIMESTAMP-HEADER": time,
  "SIGNATURE-HEADER": `v1,${digest}`,
};
console.log((await fetch(url, { method: "POST", headers, body })).status);
