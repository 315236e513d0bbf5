import hmac
import json
import os
from urllib.request import Request, urlopen

url, secret = os.environ["CONNECTION_URL"], os.environ["CONNECTION_SECRET"]
body = json.dumps({"order": 1042}).encode()

digest = hmac.digest(secret.encode(), body, "sha256").hex()
headers = {
    "content-type": "application/json",
    "SIGNATURE-HEADER": f"DIGEST-PREFIX{digest}",
}
print(urlopen(Request(url, body, headers)).status)
