import json
import os
import time
from base64 import b64decode, b64encode
from urllib.request import Request, urlopen
from uuid import uuid4

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

url, secret = os.environ["CONNECTION_URL"], os.environ["CONNECTION_SECRET"]
body = json.dumps({"order": 1042}).encode()

message_id = str(uuid4())  # Keep it the same when you retry.
sent_at = str(int(time.time()))
key = Ed25519PrivateKey.from_private_bytes(b64decode(secret.removeprefix("whsk_") + "==")[:32])
signature = key.sign(f"{message_id}.{sent_at}.".encode() + body)
headers = {
    "content-type": "application/json",
    "ID-HEADER": message_id,
    "TIMESTAMP-HEADER": sent_at,
    "SIGNATURE-HEADER": "v1a," + b64encode(signature).decode(),
}
print(urlopen(Request(url, body, headers)).status)
