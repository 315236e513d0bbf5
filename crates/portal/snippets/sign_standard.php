<?php

[$url, $secret] = [getenv('CONNECTION_URL'), getenv('CONNECTION_SECRET')];
$body = json_encode(['order' => 1042]);

$id = bin2hex(random_bytes(16)); // Keep it the same when you retry.
$time = time();
$key = base64_decode(preg_replace('/^whsec_/', '', $secret));
$digest = base64_encode(hash_hmac('sha256', "$id.$time.$body", $key, true));
$headers = [
    'content-type: application/json',
    "ID-HEADER: $id",
    "TIMESTAMP-HEADER: $time",
    "SIGNATURE-HEADER: v1,$digest",
];
$request = ['http' => ['method' => 'POST', 'header' => $headers, 'content' => $body]];
echo get_headers($url, false, stream_context_create($request))[0], PHP_EOL;
