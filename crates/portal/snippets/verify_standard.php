<?php

const TOLERANCE_SECONDS = 300;

/** @param array<string, string> $headers */
function verifyWebhook(string $body, array $headers, string $secret): bool
{
    $headers = array_change_key_case($headers);
    $id = $headers['ID-HEADER'] ?? '';
    $time = (int) ($headers['TIMESTAMP-HEADER'] ?? 0);
    if (abs(time() - $time) > TOLERANCE_SECONDS) {
        return false;
    }

    $key = base64_decode(preg_replace('/^whsec_/', '', $secret));
    $expected = 'v1,' . base64_encode(hash_hmac('sha256', "$id.$time.$body", $key, true));
    $signatures = explode(' ', $headers['SIGNATURE-HEADER'] ?? '');
    return array_filter($signatures, fn (string $it): bool => hash_equals($expected, $it)) !== [];
}
