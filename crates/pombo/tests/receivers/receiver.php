<?php

// A customer's receiver in PHP. It answers 200 to a fresh, well-signed request, and 401 to any other.

declare(strict_types=1);

$isGenuine = function (string $signature, string $body): bool {
    preg_match_all('/(\w+)=(\w+)/', $signature, $pairs);
    $fields = array_combine($pairs[1], $pairs[2]) + ['t' => '0', 'v1' => ''];
    $digest = hash_hmac('sha256', "{$fields['t']}.$body", (string) getenv('SECRET'));
    $age = abs(time() - (int) $fields['t']);
    return $age <= (int) getenv('TOLERANCE') && $fields['v1'] === $digest;
};

$body = (string) file_get_contents('php://input');
// Looked up in its exact letter case, as many PHP receivers do.
if ($isGenuine(getallheaders()[getenv('SIGNATURE_HEADER')] ?? '', $body)) {
    echo json_decode($body)->id;
} else {
    http_response_code(401);
}
