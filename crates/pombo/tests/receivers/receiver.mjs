// A customer's receiver in Node. It answers 200 to a fresh, well-signed request, and 401 to any other.

import { createHmac } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const { PORT, SIGNATURE_HEADER = "", SECRET = "", TOLERANCE } = process.env;

/**
 * @param {string} signature
 * @param {Buffer} body
 * @returns {boolean}
 */
function isGenuine(signature, body) {
  const fields = new URLSearchParams(signature.replaceAll(",", "&"));
  const sentAt = fields.get("t");
  const digest = createHmac("sha256", SECRET).update(`${sentAt}.${body}`).digest("hex");
  const age = Math.abs(Date.now() / 1000 - Number(sentAt));
  return age <= Number(TOLERANCE) && fields.getAll("v1").at(-1) === digest;
}

createServer(async (request, response) => {
  const body = await buffer(request);
  if (isGenuine(String(request.headers[SIGNATURE_HEADER.toLowerCase()]), body)) {
    response.end(JSON.parse(body.toString()).id);
  } else {
    response.writeHead(401).end();
  }
}).listen(Number(PORT), "127.0.0.1");
