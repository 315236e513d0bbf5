//! `pombo import --svix`: reads a Svix through its API, and adds what Pombo does not have yet.

mod report;
mod source;

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pombo_core::{Json, TenantId};
use reqwest::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::Url;

use super::endpoints::{Outcome, send_all};
use crate::Exit;
use crate::client::{Client, Error, Server, if_found};
use crate::output::Output;
use report::{Item, Kind, Report};
use source::{Application, Source};

const APPLICATIONS_AT_ONCE: usize = 8;

struct Importer {
    source: Source,
    pombo: Client,
    /// Pombo, through Svix's API.
    compatible: Client,
    dry_run: bool,
}

/// An application that Pombo has.
#[derive(Deserialize)]
struct Known {
    id: String,
    tenant: String,
}

impl Known {
    /// For one that was found by its uid alone.
    fn warning(&self) -> String {
        if self.id == self.tenant && !self.id.starts_with("app_") {
            format!("it joins Pombo's tenant `{}`, so the endpoints of both get the events of both", self.id)
        } else {
            format!("Pombo has it already as {}, so its id in Svix finds nothing", self.id)
        }
    }
}

pub async fn import(url: &Url, token: &str, server: &Server, dry_run: bool, output: Output) -> Result<Exit> {
    ensure!(matches!(url.scheme(), "http" | "https"), "--svix must look like https://svix.example.com");
    // People also have the address with the API's path on it.
    let base = url.as_str().trim_end_matches('/').trim_end_matches("/api/v1");
    let importer = Importer {
        source: Source(Client::new(base, token)?.of_svix_api("Svix")),
        pombo: server.client()?,
        compatible: server.client()?.of_svix_api("Pombo"),
        dry_run,
    };
    // An empty import shows at once whether Pombo takes the key.
    send_all(&importer.pombo, Vec::new(), true, |_, _, _| {}).await?;
    let event_types = importer.source.event_types().await.context("cannot list Svix's event types")?;
    let applications = importer.source.applications().await.context("cannot list Svix's applications")?;

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len}, {elapsed}: {msg}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let begin = |step: &'static str, count: usize| {
        bar.set_message(step);
        bar.set_length(count as u64);
        bar.set_position(0);
    };
    let mut report = Report::new(dry_run);

    begin("reading applications", applications.len());
    let mut items = Vec::new();
    let mut reading =
        stream::iter(&applications).map(|each| importer.read(each)).buffered(APPLICATIONS_AT_ONCE);
    while let Some(read) = reading.next().await {
        items.extend(read.context("nothing was imported")?);
        bar.inc(1);
    }

    begin("importing event types", event_types.len());
    for (name, body) in event_types {
        let outcome = importer.copy_event_type(&name, &body).await?;
        report.add(&Item::new(Kind::EventType, name), outcome);
        bar.inc(1);
    }

    let mut lines = Vec::new();
    for (number, item) in items.iter().enumerate() {
        match &item.line {
            Ok(line) => lines.push((number, line.clone())),
            Err(cause) => report.add(item, Outcome::Refused { cause: cause.clone() }),
        }
    }
    begin("importing applications and endpoints", lines.len());
    send_all(&importer.pombo, lines, dry_run, |number, _, outcome| {
        report.add(&items[number], outcome);
        bar.inc(1);
    })
    .await?;
    bar.finish_and_clear();
    Ok(report.show(output))
}

impl Importer {
    async fn read(&self, application: &Application) -> Result<Vec<Item>, Error> {
        let (tenant, warning) = self.tenant_for(application).await?;
        let mut items = self.source.items_of(application, &tenant).await?;
        items[0].warnings.extend(warning);
        Ok(items)
    }

    /// The tenant that has the application's id or uid already, or else the one that Pombo would make for it. Also gives
    /// what the person should know of that.
    async fn tenant_for(
        &self,
        Application { id, uid, .. }: &Application,
    ) -> Result<(String, Option<String>), Error> {
        // A URL cannot hold these two as a part of its path.
        let uid = uid.as_ref().filter(|uid| !matches!(uid.as_str(), "." | ".."));
        for name in [id].into_iter().chain(uid) {
            if let Some(known) = if_found::<Known>(self.compatible.get(&["app", name], &[]).await)? {
                let warning = (known.id != *id).then(|| known.warning());
                return Ok((known.tenant, warning));
            }
        }
        if let Some(uid) = uid.filter(|uid| TenantId::customer(uid).is_ok())
            && if_found::<IgnoredAny>(self.pombo.get(&["tenants", uid], &[]).await)?.is_none()
        {
            return Ok((uid.clone(), None));
        }
        Ok((id.clone(), None))
    }

    async fn copy_event_type(&self, name: &str, body: &Json) -> Result<Outcome, Error> {
        if if_found::<IgnoredAny>(self.compatible.get(&["event-type", name], &[]).await)?.is_some() {
            return Ok(Outcome::Kept);
        }
        if self.dry_run {
            return Ok(Outcome::Created);
        }
        match self.compatible.post::<IgnoredAny>(&["event-type"], body).await {
            Ok(_) => Ok(Outcome::Created),
            Err(Error::Refused { status: StatusCode::CONFLICT, .. }) => Ok(Outcome::Kept),
            Err(Error::Refused {
                status: StatusCode::UNPROCESSABLE_ENTITY | StatusCode::PAYLOAD_TOO_LARGE,
                problem,
            }) => Ok(Outcome::Refused { cause: problem.detail }),
            Err(error) => Err(error),
        }
    }
}
