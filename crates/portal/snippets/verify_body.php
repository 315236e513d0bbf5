<?php

/** @param array<string, string> $headers */
function verifyWebhook(string $body, array $headers, string $secret): bool
{
    $expected = 'sha256=' . hash_hmac('sha256', $body, $secret);
    return hash_equals($expected, array_change_key_case($headers)['SIGNATURE-HEADER'] ?? '');
}
