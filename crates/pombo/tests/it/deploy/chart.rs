//! The Helm chart, as Helm itself renders it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pombo_testkit::{Bucket, Deployment, Process, Receiver};
use serde_json::{Value, json};

use super::container::{Container, assert_outlasts_every_timeout, secrets};
use super::prometheus::Prometheus;
use super::{
    assert_delivers, assert_packs, bucket_variables, fail, in_repository, items, read, succeed, yaml,
};
use crate::support::{BINARY, event, merged, text};

const EVERYTHING: &str = "--values=crates/pombo/tests/it/deploy/chart-values.yaml";

fn helm(command: &str, options: &[&str]) -> Command {
    let mut helm = Command::new("helm");
    helm.args([command, "deploy/helm/pombo", "--kube-version=1.30.0", "--namespace=live"]).args(options);
    helm
}

struct Release(Vec<Value>);

impl Release {
    fn render(options: &[&str]) -> Self {
        Self::named("pombo", options)
    }

    fn named(name: &str, options: &[&str]) -> Self {
        let objects = succeed(helm("template", options).args(["--name-template", name]));
        Self(serde_saphyr::from_multiple(&objects).unwrap())
    }

    fn get(&self, kind: &str, name: &str) -> &Value {
        let found = self.0.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
        found.unwrap_or_else(|| panic!("there is no {kind} {name}"))
    }

    /// The names of the objects of a kind whose labels, at `path`, have all of `selector`.
    fn selected(&self, kind: &str, path: &str, selector: &Value) -> Vec<&str> {
        let has_all =
            |labels: &Value| selector.as_object().unwrap().iter().all(|(name, value)| labels[name] == *value);
        let found = self
            .0
            .iter()
            .filter(|object| object["kind"] == kind && object.pointer(path).is_some_and(has_all));
        found.map(|object| text(&object["metadata"]["name"])).collect()
    }

    fn pods(&self, selector: &Value) -> Vec<&str> {
        self.selected("Deployment", "/spec/template/metadata/labels", selector)
    }

    /// The files of one of a pod's volumes, by name.
    fn volume(&self, volume: &Value, deployment: &Deployment) -> Vec<(String, String)> {
        if let Some(name) = volume["configMap"]["name"].as_str() {
            let files = self.get("ConfigMap", name)["data"].as_object().unwrap();
            return files.iter().map(|(name, contents)| (name.clone(), text(contents).into())).collect();
        }
        let mut secret = secrets(deployment);
        let previous_key = format!("{}=", "A".repeat(43));
        secret.extend([("previous_encryption_keys", previous_key.as_str()), ("ca.pem", "")]);
        let file = |item: &Value| (text(&item["path"]).into(), format!("{}\n", secret[text(&item["key"])]));
        items(&volume["secret"]["items"]).iter().map(file).collect()
    }

    /// Starts a role's pod as a process, and tries its probes.
    async fn start(&self, role: &str, deployment: &Deployment, bucket: &Bucket, root: &Path) -> Process {
        let pod = &self.get("Deployment", &format!("pombo-{role}"))["spec"]["template"]["spec"];
        let spec = &pod["containers"][0];
        let mut container = Container { command: text(&spec["args"][0]).into(), ..Container::default() };
        let variable = |entry: &Value| {
            let value = match entry["valueFrom"]["secretKeyRef"]["key"].as_str() {
                Some(key) => bucket_variables(bucket)[&key.to_uppercase()].clone(),
                None => text(&entry["value"]).into(),
            };
            (text(&entry["name"]).into(), value)
        };
        container.env.extend(items(&spec["env"]).iter().map(variable));
        for mount in items(&spec["volumeMounts"]) {
            for (name, contents) in self.volume(named(&pod["volumes"], &mount["name"]), deployment) {
                container.files.insert(format!("{}/{name}", text(&mount["mountPath"])), contents);
            }
        }
        let process = container.launch(deployment, root).start().await;

        let port = |name: &Value| &named(&spec["ports"], name)["containerPort"];
        for probe in ["livenessProbe", "readinessProbe"].map(|probe| &spec[probe]["httpGet"]) {
            assert_eq!(*port(&probe["port"]), container.port("POMBO_METRICS_LISTEN"));
            assert_eq!(process.probe(text(&probe["path"])).await.status, 200);
        }
        if role != "worker" {
            let service = &self.get("Service", &format!("pombo-{role}"))["spec"];
            assert_eq!(*port(&service["ports"][0]["targetPort"]), container.port("POMBO_LISTEN"));
        }
        let grace = Duration::from_secs(pod["terminationGracePeriodSeconds"].as_u64().unwrap());
        assert_outlasts_every_timeout(deployment, grace).await;
        process
    }
}

fn named<'a>(list: &'a Value, name: &Value) -> &'a Value {
    items(list).iter().find(|item| item["name"] == *name).unwrap()
}

#[tokio::test]
#[ignore = "needs Helm: make test-deploy"]
async fn the_pods_deliver_as_processes_and_keda_counts_only_what_is_due() {
    let dir = tempfile::tempdir().unwrap();
    let deployment = Deployment::new(BINARY).await;
    let bucket = Bucket::start().await;
    let mut env = bucket_variables(&bucket);
    env.retain(|name, _| !name.contains("ACCESS_KEY"));
    let release = Release::render(&[EVERYTHING, &format!("--set-json=env={}", json!(env))]);
    let start = |role| release.start(role, &deployment, &bucket, dir.path());
    let (api_pod, ingest_pod, worker) = tokio::join!(start("api"), start("ingest"), start("worker"));
    let monitor = &release.get("ServiceMonitor", "pombo-metrics")["spec"];
    let [service] = release.selected("Service", "/metadata/labels", &monitor["selector"]["matchLabels"])[..]
    else {
        panic!("the monitor must select one service");
    };
    let labels = json!({"namespace": "live", "service": service});
    let prometheus = Prometheus::start(&[&api_pod, &ingest_pod, &worker], labels).await;
    let api = api_pod.api();
    let ingest = ingest_pod.api();
    let failing = Receiver::start().await.scripted([500]);
    assert_delivers(&api, &ingest).await;
    assert_packs(&api, &deployment, &bucket).await;

    let of = |tenant, id| merged(event(id), json!({"tenant": tenant}));
    assert_eq!(api.create_endpoint("failing", json!({"url": failing.url()})).await["profile"], "house");
    api.create_endpoint("paused", json!({"url": failing.url(), "paused": true})).await;
    ingest.send(of("failing", "retrying")).await;
    api.wait_for_status("failing", "retrying", "retrying").await;
    worker.stop().await;
    let tomorrow = (jiff::Timestamp::now() + Duration::from_secs(86_400)).to_string();
    let held = [of("paused", "paused"), merged(event("scheduled"), json!({"deliver_at": tomorrow}))];
    let events = [&held[..], &["a", "b", "c"].map(event)].concat();
    ingest.post("/v1/events/batch", json!({"events": events})).await.expect(202);

    let trigger = &release.get("ScaledObject", "pombo-worker")["spec"]["triggers"][0];
    prometheus.wait_for_value("sum(max by (state) (pombo_deliveries_waiting))", 6.0).await;
    prometheus.wait_for_value(text(&trigger["metadata"]["query"]), 3.0).await;
}

#[test]
#[ignore = "needs Helm: make test-deploy"]
fn the_objects_find_each_other() {
    let release = Release::render(&[EVERYTHING]);
    let spec = |kind, name: &str| &release.get(kind, name)["spec"];

    let all = ["pombo-ingest", "pombo-api", "pombo-worker"];
    assert_eq!(release.pods(&spec("Service", "pombo-metrics")["selector"]), all);
    for name in all {
        assert_eq!(spec("Deployment", name)["template"]["spec"]["serviceAccountName"], "webhooks");
        assert_eq!(release.pods(&spec("Deployment", name)["selector"]["matchLabels"]), [name]);
        assert_eq!(release.pods(&spec("PodDisruptionBudget", name)["selector"]["matchLabels"]), [name]);
    }
    let routes = items(&spec("Ingress", "pombo-http")["rules"][0]["http"]["paths"]).iter().map(|route| {
        let service = spec("Service", text(&route["backend"]["service"]["name"]));
        json!([route["path"], release.pods(&service["selector"])])
    });
    let expected = json!([["/v1/events", ["pombo-ingest"]], ["/in", ["pombo-ingest"]], ["/", ["pombo-api"]]]);
    assert_eq!(Value::from_iter(routes), expected);

    let scaled = spec("Deployment", text(&spec("ScaledObject", "pombo-worker")["scaleTargetRef"]["name"]));
    assert!(scaled["replicas"].is_null(), "each upgrade would undo KEDA's scaling");
    let job_label = text(&spec("ServiceMonitor", "pombo-metrics")["jobLabel"]);
    assert_eq!(release.get("Service", "pombo-metrics")["metadata"]["labels"][job_label], "pombo");
    assert_eq!(*spec("PrometheusRule", "pombo-alerts"), yaml(&read("deploy/prometheus/alerts.yml")));
    let dashboard = &release.get("ConfigMap", "pombo-dashboard")["data"]["pombo.json"];
    assert_eq!(text(dashboard), read("deploy/grafana/dashboard.json"));
}

#[test]
#[ignore = "needs Helm: make test-deploy"]
fn the_chart_passes_its_linter_needs_no_operator_by_default_and_refuses_bad_values() {
    succeed(&mut helm("lint", &["--strict"]));
    succeed(&mut helm("lint", &["--strict", EVERYTHING]));

    let built_in = ["v1", "apps/v1", "policy/v1"];
    assert!(Release::render(&[]).0.iter().all(|object| built_in.contains(&text(&object["apiVersion"]))));
    fail(&mut helm("template", &["--set=worker.replica=3"]), "replica");
    fail(&mut helm("template", &["--set=ingress.enabled=true"]), "ingress.host");
}

#[test]
#[ignore = "needs Helm: make test-deploy"]
fn every_name_that_helm_allows_a_release_gives_names_that_kubernetes_and_keda_allow() {
    let long = |end: &str| "a".repeat(53 - end.len()) + end;
    let mut scalers = Vec::new();

    for name in ["a".repeat(42), long("1"), long("2"), long("-pombo"), "2027".into(), "eu.live".into()] {
        let release = Release::named(&name, &[EVERYTHING]);
        for object in &release.0 {
            let name = text(&object["metadata"]["name"]);
            let is_label = name.starts_with(|first: char| first.is_ascii_lowercase()) && !name.contains('.');
            assert!(is_label && name.len() <= 63, "{name}");
        }
        let scaler = release.0.iter().find(|object| object["kind"] == "ScaledObject").unwrap();
        release.get("Deployment", text(&scaler["spec"]["scaleTargetRef"]["name"]));
        let autoscaler = format!("keda-hpa-{}", text(&scaler["metadata"]["name"]));
        assert!(autoscaler.len() <= 63 && !scalers.contains(&autoscaler), "{autoscaler}");
        scalers.push(autoscaler);
    }
}

#[test]
#[ignore = "needs Helm: make test-deploy"]
fn the_ingress_lets_a_whole_batch_through_unless_told_otherwise() {
    let own = r#"--set-json=ingress.annotations={"a": "b", "nginx.org/client-max-body-size": "0"}"#;

    let release = Release::render(&[EVERYTHING, own]);

    let expected = json!({
        "a": "b",
        "nginx.ingress.kubernetes.io/proxy-body-size": "16m",
        "nginx.org/client-max-body-size": "0",
    });
    assert_eq!(release.get("Ingress", "pombo-http")["metadata"]["annotations"], expected);
}

#[test]
#[ignore = "needs Helm: make test-deploy"]
fn another_chart_can_hold_it_and_switch_it_on_and_off() {
    let parent = tempfile::tempdir().unwrap();
    let chart = json!({
        "apiVersion": "v2",
        "name": "platform",
        "version": "1.0.0",
        "dependencies": [{"name": "pombo", "version": "*", "condition": "pombo.enabled"}],
    });
    fs::write(parent.path().join("Chart.yaml"), chart.to_string()).unwrap();
    fs::create_dir(parent.path().join("charts")).unwrap();
    symlink(in_repository("deploy/helm/pombo"), parent.path().join("charts/pombo")).unwrap();

    for enabled in [true, false] {
        let values = format!("--set=pombo.enabled={enabled},global.region=eu");
        let mut helm = Command::new("helm");
        let objects =
            succeed(helm.arg("template").arg(parent.path()).args(["--kube-version=1.30.0", &values]));
        assert_eq!(objects.contains("kind: Deployment"), enabled);
    }
}
