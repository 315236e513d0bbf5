<?php

[$url, $secret] = [getenv('CONNECTION_URL'), getenv('CONNECTION_SECRET')];
$body = json_encode(['order' => 1042]);

$digest = base64_encode(hash_hmac('sha256', $body, $secret, true));
$headers = [
    'content-type: application/json',
    "SIGNATURE-HEADER: DIGEST-PREFIX$digest",
];
$request = ['http' => ['method' => 'POST', 'header' => $headers, 'content' => $body]];
echo get_headers($url, false, stream_context_create($request))[0], PHP_EOL;
