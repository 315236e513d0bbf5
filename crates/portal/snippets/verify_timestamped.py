import hmac
import time
from collections.abc import Mapping
from urllib.parse import parse_qs

TOLERANCE_SECONDS = 300


def verify_webhook(body: bytes, headers: Mapping[str, str], secret: str) -> bool:
    headers = {name.lower(): value for name, value in headers.items()}
    fields = parse_qs(headers.get("SIGNATURE-HEADER", ""), separator=",")
    sent_at = fields.get("t", [""])[0]
    if not sent_at.isdecimal() or abs(time.time() - float(sent_at)) > TOLERANCE_SECONDS:
        return False

    expected = hmac.digest(secret.encode(), f"{sent_at}.".encode() + body, "sha256").hex()
    return any(hmac.compare_digest(it.encode(), expected.encode()) for it in fields.get("v1", []))
