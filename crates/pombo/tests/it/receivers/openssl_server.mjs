// An HTTPS receiver on OpenSSL, which can do what rustls will not. It takes Node's TLS options as JSON, and prints its
// port. With `renegotiate`, it asks for a client certificate only once it has seen the request.

import { createServer } from "node:https";

const options = JSON.parse(process.argv[2]);
const server = createServer(options, (request, response) => {
  if (options.renegotiate) {
    const socket = /** @type {import("node:tls").TLSSocket} */ (request.socket);
    socket.renegotiate({ requestCert: true }, () => response.end());
  } else {
    response.end();
  }
});
server.listen(0, "127.0.0.1", () =>
  console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port),
);
