<?php

/** @param array<string, string> $headers */
function verifyWebhook(string $body, array $headers, string $secret): bool
{
    $digest = hash_hmac('sha256', $body, $secret);
    return hash_equals("DIGEST-PREFIX$digest", array_change_key_case($headers)['SIGNATURE-HEADER'] ?? '');
}
