//! The systemd unit.

use std::fs;
use std::process::Command;
use std::time::Duration;

use pombo_testkit::{Bucket, Deployment};

use super::container::{Container, assert_outlasts_every_timeout, secrets};
use super::{assert_delivers, assert_packs, bucket_variables, output, read};
use crate::support::BINARY;

const INSTALLED: &str = "/usr/local/bin/pombo";

fn unit() -> String {
    read("deploy/systemd/pombo@.service")
}

#[test]
#[ignore = "needs systemd: make test-deploy"]
fn systemd_has_no_remark_on_the_unit() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("pombo@serve.service");
    fs::write(&file, unit().replace(INSTALLED, BINARY)).unwrap();

    let output = output(Command::new("systemd-analyze").arg("verify").arg(file));

    // A key that it does not know is only a warning.
    assert!(
        output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("pombo@"),
        "{output:?}"
    );
}

#[tokio::test]
async fn the_command_and_settings_of_the_unit_deliver_with_every_secret_from_a_file() {
    let dir = tempfile::tempdir().unwrap();
    let deployment = Deployment::new(BINARY).await;
    let bucket = Bucket::start().await;
    let mut service = Container::default();
    service.files.insert("/etc/pombo/pombo.toml".into(), String::new());
    let mut grace = Duration::ZERO;
    for (key, value) in unit().replace("%i", "serve").lines().filter_map(|line| line.split_once('=')) {
        match key {
            "ExecStart" => service.command = value.strip_prefix(INSTALLED).unwrap().trim().into(),
            "Environment" => {
                service.env.extend(value.split_once('=').map(|(name, text)| (name.into(), text.into())))
            }
            "EnvironmentFile" if value == "-/etc/pombo/secrets/bucket.env" => {
                service.env.extend(bucket_variables(&bucket))
            }
            "TimeoutStopSec" => grace = Duration::from_secs(value.parse().unwrap()),
            "LoadCredential" => {
                let name = value.split_once(':').unwrap().0;
                // As an editor on Windows saves it.
                service
                    .files
                    .insert(format!("%d/{name}"), format!("\u{feff}{} \r\n", secrets(&deployment)[name]));
            }
            _ => {}
        }
    }
    let launch = service.launch(&deployment, dir.path());

    let pombo = launch.clone().start().await;

    assert_delivers(&pombo.api(), &pombo.api()).await;
    assert_outlasts_every_timeout(&deployment, grace).await;
    assert_packs(&pombo.api(), &deployment, &bucket).await;
    let exit = launch.clone().env("POMBO_AMQP_URL", &deployment.amqp_url).run().await;
    assert!(exit.stderr.contains("POMBO_AMQP_URL and POMBO_AMQP_URL_FILE are both set"), "{exit:?}");
    for file in ["absent", "/dev/null"] {
        for name in secrets(&deployment).keys().map(|name| format!("POMBO_{}_FILE", name.to_uppercase())) {
            let exit = launch.clone().env(&name, file).run().await;
            assert!(!exit.status.success() && exit.stderr.contains(&format!("{name}: {file}")), "{exit:?}");
        }
    }
}
