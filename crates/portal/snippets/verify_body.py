import hmac
from collections.abc import Mapping


def verify_webhook(body: bytes, headers: Mapping[str, str], secret: str) -> bool:
    headers = {name.lower(): value for name, value in headers.items()}
    expected = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
    return hmac.compare_digest(headers.get("SIGNATURE-HEADER", "").encode(), expected.encode())
