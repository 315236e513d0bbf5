import hmac
import json
import os
from base64 import b64encode
from urllib.request import Request, urlopen

url, secret = os.environ["CONNECTION_URL"], os.environ["CONNECTION_SECRET"]
body = json.dumps({"order": 1042}).encode()

digest = b64encode(hmac.digest(secret.encode(), body, "sha256")).decode()
headers = {
    "content-type": "application/json",
    "SIGNATURE-HEADER": f"DIGEST-PREFIX{digest}",
}
print(urlopen(Request(url, body, headers)).status)
