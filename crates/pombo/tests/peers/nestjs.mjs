// Usage: node nestjs.mjs AMQP_URL QUEUE
// Emits one event as a NestJS service does by default, which declares the queue, and waits for the broker's confirmation.

import { ClientProxyFactory, Transport } from "@nestjs/microservices";
import { lastValueFrom } from "rxjs";

const [url, queue] = process.argv.slice(2);
if (!queue) throw new Error("Usage: node nestjs.mjs AMQP_URL QUEUE");

const client = ClientProxyFactory.create({ transport: Transport.RMQ, options: { urls: [url], queue } });
try {
  await lastValueFrom(client.emit("order_created", { orderId: 1042, customerId: "acme", total: 197.5 }));
} finally {
  await client.close();
}
