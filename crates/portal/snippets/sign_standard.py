import hmac
import json
import os
import time
from base64 import b64decode, b64encode
from urllib.request import Request, urlopen
from uuid import uuid4

url, secret = os.environ["CONNECTION_URL"], os.environ["CONNECTION_SECRET"]
body = json.dumps({"order": 1042}).encode()

message_id = str(uuid4())  # Keep it the same when you retry.
sent_at = str(int(time.time()))
key = b64decode(secret.removeprefix("whsec_") + "==")
digest = hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256")
headers = {
    "content-type": "application/json",
    "ID-HEADER": message_id,
    "TIMESTAMP-HEADER": sent_at,
    "SIGNATURE-HEADER": "v1," + b64encode(digest).decode(),
}
print(urlopen(Request(url, body, headers)).status)
