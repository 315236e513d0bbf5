//! Generates a TypeScript client, and compiles and runs `tests/client` with it. `make test` installs its packages.

use std::path::Path;

use pombo_testkit::ADMIN_KEY;
use tokio::process::Command;

use crate::support::Scene;

#[tokio::test]
async fn a_generated_client_compiles_under_strict_and_its_calls_work() {
    let scene = Scene::start().await;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/client");
    let document = format!("{}/openapi.json", scene.pombo.url());

    for arguments in [
        &["node_modules/.bin/openapi-typescript", &document, "--output", "generated/pombo.d.ts"][..],
        &["node_modules/.bin/tsc"],
        &["generated/calls.js"],
    ] {
        let output = Command::new("node")
            .args(arguments)
            .envs([("POMBO", scene.pombo.url()), ("RECEIVER", scene.receiver.url())])
            .envs([("ADMIN_KEY", ADMIN_KEY), ("no_proxy", "*")])
            .current_dir(&folder)
            .kill_on_drop(true)
            .output()
            .await
            .unwrap();
        let said = [output.stdout, output.stderr].concat();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&said));
    }
}
