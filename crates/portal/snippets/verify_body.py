import hmac
from collections.abc import Mapping


def verify_webhook(body: bytes, headers: Mapping[str, str], secret: str) -> bool:
    headers = {name.lower(): value for name, value in headers.items()}
    digest = hmac.digest(secret.encode(), body, "sha256").hex()
    expected = f"DIGEST-PREFIX{digest}"
    return hmac.compare_digest(headers.get("SIGNATURE-HEADER", "").encode(), expected.encode())
