//! The journeys in `tests/svix`, through the official packages.

use std::path::Path;

use futures_util::future::join_all;
use pombo_testkit::ADMIN_KEY;
use tokio::process::Command;

use crate::support::deployment;

#[tokio::test]
async fn the_sdks_of_both_generations_work_against_the_api_role_alone() {
    let deployment = deployment().await;
    let (api, _worker) = tokio::join!(deployment.start("api"), deployment.start("worker"));
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/svix");
    let journeys: [(_, &[&str]); 4] = [
        (folder.join("1/venv/bin/python"), &["journey.py"]),
        (folder.join("2/venv/bin/python"), &["journey.py"]),
        ("node".into(), &["journey.mjs", "svix-1"]),
        ("node".into(), &["journey.mjs", "svix-2"]),
    ];

    join_all(journeys.iter().map(async |(program, args)| {
        let mut command = Command::new(program);
        command.args(*args).current_dir(&folder).env("SVIX_URL", api.url()).env("SVIX_TOKEN", ADMIN_KEY);
        let output = command.kill_on_drop(true).output().await.unwrap();
        assert!(output.status.success(), "{program:?} {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    }))
    .await;
}
