//! Runs a scenario's load on a Svix server that is already running on this machine.

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use pombo_testkit::{Api, Authority};
use serde_json::json;

use super::load::{EVENT_TYPE, Envelope, Target, Until};
use super::scenario::Scenario;
use super::tracker::Tally;
use super::traffic::{Sender, Traffic};

pub struct Svix {
    api: Api,
    target: Target,
}

impl Svix {
    pub fn new(url: &str, token: &str) -> Result<Self> {
        let url = url.trim_end_matches('/');
        let authority =
            url.strip_prefix("http://").context("--svix-url must look like http://127.0.0.1:8071")?;
        Ok(Self {
            api: Api::new(url, token),
            target: Target::Http { authority: authority.into(), token: token.into() },
        })
    }

    /// Returns the tally, and how many connections the receiver accepted.
    pub async fn measure(&self, scenario: Scenario, progress: &ProgressBar) -> Result<(Tally, u64)> {
        let traffic = Traffic::prepare(self, "bench", scenario, progress).await?;
        traffic.warm_up().await?;
        traffic.send(Until::Elapsed(scenario.duration)).await?;
        Ok((traffic.finish().await, traffic.sink.accepts()))
    }
}

impl Sender for Svix {
    fn target(&self, _: &Scenario) -> Target {
        self.target.clone()
    }

    fn authority(&self) -> Option<&Authority> {
        None
    }

    async fn create_tenant(&self, name: &str, urls: Vec<String>, _: &Scenario) -> Result<Envelope> {
        let application = self.api.post("/api/v1/app", json!({"name": name})).await.expect(201);
        let path =
            format!("/api/v1/app/{}", application["id"].as_str().context("the application has no id")?);
        for url in urls {
            self.api.post(&format!("{path}/endpoint"), json!({"url": url})).await.expect(201);
        }
        Ok(Envelope {
            // Spares Svix from echoing each payload, which Pombo does not do either.
            path: format!("{path}/msg?with_content=false").parse()?,
            opening: format!(r#"{{"eventType":"{EVENT_TYPE}","payload":"#),
        })
    }
}
