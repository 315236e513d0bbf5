//! Old events in packs, in Postgres and in a bucket.
//!
//! A scene's own process packs nothing, so each test decides when its events are packed.

mod erasure;
mod keys;
mod outages;
mod plans;
mod reading;
mod upkeep;

use pombo_testkit::{Api, Bucket, Deployment, Gate, Process, Receiver, Reply, open_pack, until};
use serde_json::{Value, json};

use crate::support::{Scene, count, deployment, event, merged};

/// A test can keep the first attempt waiting for as long as it likes.
const PROFILE: &str = "[profiles.unhurried]\nextends = 'standard'\nretry = ['1s']\ntimeout = '2m'";

/// An installation whose packs go to `bucket`, or else stay in Postgres.
pub async fn deployment_with(bucket: Option<&Bucket>) -> Deployment {
    let deployment = deployment().await.with(|all| all.toml(PROFILE));
    match bucket {
        Some(bucket) => deployment.with(|all| bucket.configure(all)),
        None => deployment,
    }
}

async fn scene_with(bucket: Option<&Bucket>) -> Scene {
    Scene::on(deployment_with(bucket).await).await
}

async fn start_packer(deployment: &Deployment) -> Process {
    deployment.launch("worker").env("POMBO_PACK_AFTER", "1s").start().await
}

async fn wait_until_packed(deployment: &Deployment) {
    let sql = deployment.sql().await;
    until("every event to be packed", async || count(&sql, "SELECT count(*) FROM events").await == 0).await;
}

pub async fn pack_all(deployment: &Deployment) {
    let packer = start_packer(deployment).await;
    wait_until_packed(deployment).await;
    packer.stop().await;
}

/// Waits until every erasure is finished, and the bucket has no stray object.
pub async fn wait_until_scrubbed(deployment: &Deployment) {
    let sql = deployment.sql().await;
    let left =
        "SELECT (SELECT count(*) FROM erasures) + (SELECT count(*) FROM stray_objects) + count(stale_since)
                FROM packs";
    until("the erasures to be finished", async || count(&sql, left).await == 0).await;
}

/// An event of `acme` that names `person` in every field that can hold personal data.
pub fn about(person: &str, id: &str) -> Value {
    merged(
        event(id),
        json!({"data": person, "context": {"contato": person}, "key": person, "subjects": [person]}),
    )
}

pub async fn erase(api: &Api, erasure: Value) -> Value {
    api.post("/v1/tenants/acme/erasures", erasure).await.expect(202)
}

/// The `data` of one of `acme`'s events.
pub async fn data_of(api: &Api, id: &str) -> Value {
    api.get(&format!("/v1/tenants/acme/events/{id}")).await.expect(200)["data"].take()
}

/// The objects that packs name, in order.
pub async fn named_objects(deployment: &Deployment) -> Vec<String> {
    let names =
        r#"SELECT ARRAY(SELECT object FROM packs WHERE object IS NOT NULL ORDER BY object COLLATE "C")"#;
    deployment.sql().await.query_one(names, &[]).await.unwrap().get(0)
}

/// All that the rows of `packs` and the bucket's objects hold, decrypted, each with the tenant that it opens for.
pub struct Opened(Vec<(String, String)>);

impl Opened {
    /// Nothing may be deleting objects meanwhile.
    pub async fn read(deployment: &Deployment, bucket: Option<&Bucket>) -> Self {
        let keyring = deployment.keyring().await;
        let stored = "SELECT ARRAY(SELECT tenant FROM packs UNION SELECT tenant FROM events),
                             ARRAY(SELECT content FROM packs WHERE content IS NOT NULL)";
        let stored = deployment.sql().await.query_one(stored, &[]).await.unwrap();
        let tenants: Vec<String> = stored.get(0);
        let mut sealed: Vec<Vec<u8>> = stored.get(1);
        if let Some(bucket) = bucket {
            for name in bucket.objects().await {
                sealed.push(bucket.read(&name).await);
            }
        }
        let open = |sealed: &Vec<u8>| {
            let open_for = |tenant: &String| {
                let content = open_pack(&keyring, tenant, sealed)?;
                Some((tenant.clone(), String::from_utf8_lossy(&content).into_owned()))
            };
            tenants.iter().find_map(open_for).expect("a pack opens for no tenant")
        };
        Self(sealed.iter().map(open).collect())
    }

    /// The tenants whose packs hold this text.
    pub fn owners_of(&self, text: &str) -> Vec<&str> {
        let holding = self.0.iter().filter(|(_, content)| content.contains(text));
        let mut owners = Vec::from_iter(holding.map(|(tenant, _)| tenant.as_str()));
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    pub fn holds(&self, text: &str) -> bool {
        !self.owners_of(text).is_empty()
    }
}

/// A tenant's event `late`, whose first attempt fails only when the test says so. Its retry then succeeds.
struct LateRetry {
    tenant: &'static str,
    receiver: Receiver,
    gate: Gate,
}

impl LateRetry {
    async fn prepare(api: &Api, tenant: &'static str) -> Self {
        let gate = Gate::default();
        let receiver = Receiver::start().await.scripted([Reply::status(500).behind(&gate), 200.into()]);
        api.create_endpoint(tenant, json!({"url": receiver.url(), "profile": "unhurried"})).await;
        api.send(merged(about(&format!("customer-of-{tenant}"), "late"), json!({"tenant": tenant}))).await;
        receiver.wait_for(1).await;
        Self { tenant, receiver, gate }
    }

    fn fail_first_attempt(&self) {
        self.gate.open();
    }

    /// The schedule has one retry, so this also shows that no attempt was spent in vain.
    async fn assert_delivered_as_at_first(&self, api: &Api) {
        let list = format!("/v1/tenants/{}/deliveries?event=late&status=delivered", self.tenant);
        until("the retry to be delivered", async || !api.list(&list).await.is_empty()).await;
        assert_eq!(api.list(&list).await[0]["attempt_count"], 2);
        let mut late = self.receiver.requests();
        late.retain(|request| request.header("webhook-id") == Some("late"));
        assert!(matches!(&late[..], [first, retry] if first.body == retry.body), "{late:?}");
    }
}
