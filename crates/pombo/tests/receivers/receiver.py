"""A customer's receiver in Python. It answers 200 to a fresh, well-signed request, and 401 to any other."""

import hmac
import json
import os
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


def is_genuine(signature: str, body: bytes) -> bool:
    fields = dict(parse_qsl(signature, separator=","))
    sent_at = fields.get("t", "0")
    digest = hmac.digest(os.environ["SECRET"].encode(), b"%s.%s" % (sent_at.encode(), body), "sha256")
    age = abs(time.time() - int(sent_at))
    return age <= int(os.environ["TOLERANCE"]) and fields.get("v1") == digest.hex()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        genuine = is_genuine(self.headers.get(os.environ["SIGNATURE_HEADER"], ""), body)
        self.send_response(200 if genuine else 401)
        self.end_headers()
        if genuine:
            self.wfile.write(json.loads(body)["id"].encode())


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Receiver).serve_forever()
