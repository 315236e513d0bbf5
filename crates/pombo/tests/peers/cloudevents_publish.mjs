// Usage: node cloudevents_publish.mjs AMQP_URL EXCHANGE
// Publishes one CloudEvent in structured mode, with its type as the routing key, and prints its id once the broker has
// confirmed it. The exchange must exist.

import amqp from "amqplib";
import { CloudEvent, HTTP } from "cloudevents";

const [url, exchange] = process.argv.slice(2);
if (!exchange) throw new Error("Usage: node cloudevents_publish.mjs AMQP_URL EXCHANGE");

const event = new CloudEvent({
  source: "/shop/orders",
  type: "com.example.order.created",
  subject: "order-1042",
  tenant: "acme",
  data: { orderId: 1042, customerId: "acme", total: 197.5 },
});
// The SDK has no AMQP binding. In structured mode, HTTP's has the same body and content type.
const { headers, body } = HTTP.structured(event);

const connection = await amqp.connect(url);
const channel = await connection.createConfirmChannel();
channel.publish(exchange, event.type, Buffer.from(String(body)), { contentType: headers["content-type"] });
await channel.waitForConfirms();
await connection.close();
console.log(event.id);
