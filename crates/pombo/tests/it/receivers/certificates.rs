//! Receivers on OpenSSL, with home-made certificates and old settings.

use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::scene_with_dns;
use crate::support::{merged, text};

const NEW_KEY: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";

async fn openssl(folder: &Path, args: &str) {
    let output =
        Command::new("openssl").args(args.split_whitespace()).current_dir(folder).output().await.unwrap();
    assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Node's options for a certificate from `openssl req -x509`, which stays in `folder` under `name`.
async fn identity(folder: &Path, name: &str, args: &str) -> Value {
    openssl(folder, &format!("req -x509 {NEW_KEY} -keyout {name}.key -out {name}.pem {args}")).await;
    let read = |extension| std::fs::read_to_string(folder.join(name).with_extension(extension)).unwrap();
    json!({"key": read("key"), "cert": read("pem")})
}

async fn serve(options: &Value) -> (Child, String) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/receivers/openssl_server.mjs");
    let mut command = Command::new("node");
    command.args([script, &options.to_string()]).stdout(Stdio::piped()).kill_on_drop(true);
    let mut server = command.spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    (server, port)
}

#[tokio::test]
async fn a_home_made_tls_server_is_delivered_to_or_told_what_to_change() {
    let (scene, _dns) = scene_with_dns().await;
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let named = identity(folder, "named", "-subj /CN=a -addext subjectAltName=DNS:shop.test").await;
    let common_name = identity(folder, "common", "-subj /CN=shop.test").await;
    let other_name = identity(folder, "other", "-subj /CN=other.test").await;
    let overruled =
        identity(folder, "over", "-subj /CN=shop.test -addext subjectAltName=DNS:other.test").await;
    let leaf = "-subj /CN=shop.test -CA other.pem -CAkey other.key -addext basicConstraints=CA:FALSE";
    let issued = identity(folder, "issued", leaf).await;
    let tuned = |options| merged(named.clone(), options);
    let cbc = tuned(json!({"maxVersion": "TLSv1.2", "ciphers": "ECDHE-ECDSA-AES128-SHA"}));
    let old = tuned(json!({"minVersion": "TLSv1", "maxVersion": "TLSv1.1", "ciphers": "DEFAULT@SECLEVEL=0"}));
    let renegotiating = tuned(json!({"maxVersion": "TLSv1.2", "renegotiate": true}));
    let cases = [
        ("shop.test", &named, &named, None),
        ("shop.test.", &named, &named, None),
        ("shop.test", &common_name, &common_name, None),
        ("shop.test", &issued, &other_name, None),
        ("shop.test", &issued, &issued, None),
        ("shop.test", &named, &common_name, Some("`ca_certificate`")),
        ("shop.test", &other_name, &other_name, Some("`subjectAltName`")),
        ("shop.test", &overruled, &overruled, Some("other.test")),
        ("shop.test", &cbc, &named, Some("AES-GCM")),
        ("shop.test", &old, &named, Some("TLS 1.2 or 1.3")),
        ("shop.test", &renegotiating, &named, Some("renegotiation")),
    ];

    for (index, (host, options, trusted, advice)) in cases.into_iter().enumerate() {
        let (_server, port) = serve(options).await;
        let url = format!("https://{host}:{port}/");
        let endpoint = json!({"url": url, "ca_certificate": trusted["cert"], "profile": "papeador"});
        let delivery = scene.first_attempt(&format!("case{index}"), endpoint).await;
        let error = &delivery["attempts"][0]["error"];
        assert!(
            advice.map_or(error.is_null(), |advice| text(error).contains(advice)),
            "case {index}: {error}"
        );
    }
}
