import time
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

TOLERANCE_SECONDS = 300


def verify_webhook(body: bytes, headers: Mapping[str, str], public_key: str) -> bool:
    headers = {name.lower(): value for name, value in headers.items()}
    message_id = headers.get("ID-HEADER", "")
    sent_at = headers.get("TIMESTAMP-HEADER", "")
    if not sent_at.isdecimal() or abs(time.time() - float(sent_at)) > TOLERANCE_SECONDS:
        return False

    key = Ed25519PublicKey.from_public_bytes(b64decode(public_key.removeprefix("whpk_")))
    for signature in headers.get("SIGNATURE-HEADER", "").split():
        with suppress(InvalidSignature, ValueError):
            key.verify(b64decode(signature.removeprefix("v1a,")), f"{message_id}.{sent_at}.".encode() + body)
            return True
    return False
