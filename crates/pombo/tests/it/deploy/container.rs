//! Runs what a compose file, a chart or a unit describes, as a plain process.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use pombo_testkit::{ADMIN_KEY, Deployment, ENCRYPTION_KEY, Launch};

#[derive(Default)]
pub struct Container {
    pub command: String,
    pub env: BTreeMap<String, String>,
    /// The contents of what is mounted, by path.
    pub files: BTreeMap<String, String>,
}

/// The settings that an operator supplies.
pub fn secrets(deployment: &Deployment) -> BTreeMap<&'static str, &str> {
    BTreeMap::from([
        ("database_url", deployment.database_url.as_str()),
        ("amqp_url", &deployment.amqp_url),
        ("encryption_key", ENCRYPTION_KEY),
        ("admin_key", ADMIN_KEY),
    ])
}

impl Container {
    /// Mounted files move under `root`, and listeners to free loopback ports. Of its own, `deployment` adds only
    /// its namespace, and leave to deliver to loopback.
    pub fn launch(&self, deployment: &Deployment, root: &Path) -> Launch {
        let mut launch = deployment.launch(&self.command);
        for name in secrets(deployment).keys() {
            launch = launch.without(&format!("POMBO_{}", name.to_uppercase()));
        }
        for (name, value) in &self.env {
            launch = if let Some(contents) = self.files.get(value) {
                let path = root.join(format!("{}-{name}", self.command));
                fs::write(&path, contents).unwrap();
                launch.env(name, path)
            } else if value.starts_with("0.0.0.0:") {
                launch.env(name, "127.0.0.1:0")
            } else {
                launch.env(name, value)
            };
        }
        launch
    }

    /// The port on which a listener can be reached from outside the container.
    pub fn port(&self, variable: &str) -> u16 {
        self.env[variable].strip_prefix("0.0.0.0:").unwrap().parse().unwrap()
    }
}

/// No profile can have a timeout so long that a stop would cut its requests short.
pub async fn assert_outlasts_every_timeout(deployment: &Deployment, grace: Duration) {
    /// For the wait before the signal, for recording the last request, and for closing the connections.
    const MARGIN: Duration = Duration::from_secs(20);
    let profile =
        format!("[profiles.slow]\nextends = \"standard\"\ntimeout = \"{}s\"", (grace - MARGIN).as_secs());
    let exit = deployment.launch("migrate").toml(&profile).run().await;
    assert!(!exit.status.success() && exit.stderr.contains("timeout"), "{exit:?}");
}
