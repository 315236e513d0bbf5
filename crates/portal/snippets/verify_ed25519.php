<?php

const TOLERANCE_SECONDS = 300;

/** @param array<string, string> $headers */
function verifyWebhook(string $body, array $headers, string $publicKey): bool
{
    $headers = array_change_key_case($headers);
    $id = $headers['ID-HEADER'] ?? '';
    $time = (int) ($headers['TIMESTAMP-HEADER'] ?? 0);
    if (abs(time() - $time) > TOLERANCE_SECONDS) {
        return false;
    }

    $key = base64_decode(preg_replace('/^whpk_/', '', $publicKey));
    foreach (explode(' ', $headers['SIGNATURE-HEADER'] ?? '') as $entry) {
        $signature = base64_decode(preg_replace('/^v1a,/', '', $entry));
        $isWhole = strlen($signature) === SODIUM_CRYPTO_SIGN_BYTES;
        if ($isWhole && sodium_crypto_sign_verify_detached($signature, "$id.$time.$body", $key)) {
            return true;
        }
    }
    return false;
}
