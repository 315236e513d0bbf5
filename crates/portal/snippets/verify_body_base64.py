import hmac
from base64 import b64encode
from collections.abc import Mapping


def verify_webhook(body: bytes, headers: Mapping[str, str], secret: str) -> bool:
    headers = {name.lower(): value for name, value in headers.items()}
    digest = b64encode(hmac.digest(secret.encode(), body, "sha256")).decode()
    expected = f"DIGEST-PREFIX{digest}"
    return hmac.compare_digest(headers.get("SIGNATURE-HEADER", "").encode(), expected.encode())
