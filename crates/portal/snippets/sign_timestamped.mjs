import { createHmac } from "node:crypto";

const { CONNECTION_URL: url = "", CONNECTION_SECRET: secret = "" } = process.env;
const body = JSON.stringify({ order: 1042 });

const time = Math.floor(Date.now() / 1000);
const digest = createHmac("sha256", secret).update(`${time}.${body}`).digest("hex");
const headers = {
  "content-type": "application/json",
  "SIGNATURE-HEADER": `t=${time},v1=${digest}`,
};
console.log((await fetch(url, { method: "POST", headers, body })).status);
