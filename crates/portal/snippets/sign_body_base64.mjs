import { createHmac } from "node:crypto";

const { CONNECTION_URL: url = "", CONNECTION_SECRET: secret = "" } = process.env;
const body = JSON.stringify({ order: 1042 });

const digest = createHmac("sha256", secret).update(body).digest("base64");
const headers = {
  "content-type": "application/json",
  "SIGNATURE-HEADER": `DIGEST-PREFIX${digest}`,
};
console.log((await fetch(url, { method: "POST", headers, body })).status);
