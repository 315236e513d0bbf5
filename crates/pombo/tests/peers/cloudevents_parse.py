"""Reads an HTTP request as a CloudEvent, from {"headers": {...}, "body": "..."} on standard input.

Prints {"attributes": {...}, "data": ...}, or fails if the event is not valid. The SDK makes up a missing `id`,
`time` or `specversion`, so compare the first two with what was sent.
"""

import json
import sys
from datetime import UTC

from cloudevents.core.bindings.http import HTTPMessage, from_http_event  # type: ignore[import-not-found]

request = json.load(sys.stdin.buffer)
event = from_http_event(HTTPMessage(request["headers"], request["body"].encode()))

# In the JavaScript SDK's spelling, so that both scripts print the same.
time = event.get_time().astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
print(json.dumps({"attributes": {**event.get_attributes(), "time": time}, "data": event.get_data()}))
