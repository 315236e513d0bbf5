<?php

const TOLERANCE_SECONDS = 300;

/** @param array<string, string> $headers */
function verifyWebhook(string $body, array $headers, string $secret): bool
{
    $fields = explode(',', array_change_key_case($headers)['SIGNATURE-HEADER'] ?? '');
    $time = (int) substr($fields[0], strlen('t='));
    if (abs(time() - $time) > TOLERANCE_SECONDS) {
        return false;
    }

    $expected = 'v1=' . hash_hmac('sha256', "$time.$body", $secret);
    return array_filter($fields, fn (string $it): bool => hash_equals($expected, $it)) !== [];
}
