<?php

/** @param array<string, string> $headers */
function verifyWebhook(string $body, array $headers, string $secret): bool
{
    $digest = base64_encode(hash_hmac('sha256', $body, $secret, true));
    return hash_equals("DIGEST-PREFIX$digest", array_change_key_case($headers)['SIGNATURE-HEADER'] ?? '');
}
