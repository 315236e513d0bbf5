import hmac
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping

TOLERANCE_SECONDS = 300


def verify_webhook(body: bytes, headers: Mapping[str, str], secret: str) -> bool:
    headers = {name.lower(): value for name, value in headers.items()}
    message_id = headers.get("ID-HEADER", "")
    sent_at = headers.get("TIMESTAMP-HEADER", "")
    if not sent_at.isdecimal() or abs(time.time() - float(sent_at)) > TOLERANCE_SECONDS:
        return False

    key = b64decode(secret.removeprefix("whsec_") + "==")
    expected = b"v1," + b64encode(hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256"))
    signatures = headers.get("SIGNATURE-HEADER", "").split()
    return any(hmac.compare_digest(it.encode(), expected) for it in signatures)
