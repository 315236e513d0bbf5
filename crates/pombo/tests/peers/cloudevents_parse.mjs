// Usage: node cloudevents_parse.mjs, with {"headers": {...}, "body": "..."} on standard input
// Reads an HTTP request as a CloudEvent, and prints {"attributes": {...}, "data": ...}, or fails if it is not valid.
// The SDK makes up a missing `id`, `time` or `specversion`, so compare the first two with what was sent.

import { text } from "node:stream/consumers";
import { CloudEvent, HTTP } from "cloudevents";

const { headers, body } = JSON.parse(await text(process.stdin));
const event = HTTP.toEvent({ headers, body });
// `toEvent` does not validate. `validate` throws, except for a version other than 1.0, where it returns false.
if (!(event instanceof CloudEvent && event.validate()))
  throw new Error("not a single CloudEvent of version 1.0");

const { data = null, ...attributes } = event.toJSON();
console.log(JSON.stringify({ attributes, data }));
