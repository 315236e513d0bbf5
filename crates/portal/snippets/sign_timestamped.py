import hmac
import json
import os
import time
from urllib.request import Request, urlopen

url, secret = os.environ["CONNECTION_URL"], os.environ["CONNECTION_SECRET"]
body = json.dumps({"order": 1042}).encode()

sent_at = int(time.time())
digest = hmac.digest(secret.encode(), f"{sent_at}.".encode() + body, "sha256").hex()
headers = {
    "content-type": "application/json",
    "SIGNATURE-HEADER": f"t={sent_at},v1={digest}",
}
print(urlopen(Request(url, body, headers)).status)
