<?php

[$url, $secret] = [getenv('CONNECTION_URL'), getenv('CONNECTION_SECRET')];
$body = json_encode(['order' => 1042]);

$id = bin2hex(random_bytes(16)); // Keep it the same when you retry.
$time = time();
$seed = substr(base64_decode(preg_replace('/^whsk_/', '', $secret)), 0, 32);
$key = sodium_crypto_sign_secretkey(sodium_crypto_sign_seed_keypair($seed));
$signature = base64_encode(sodium_crypto_sign_detached("$id.$time.$body", $key));
$headers = [
    'content-type: application/json',
    "ID-HEADER: $id",
    "TIMESTAMP-HEADER: $time",
    "SIGNATURE-HEADER: v1a,$signature",
];
$request = ['http' => ['method' => 'POST', 'header' => $headers, 'content' => $body]];
echo get_headers($url, false, stream_context_create($request))[0], PHP_EOL;
