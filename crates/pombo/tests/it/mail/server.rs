//! A mail server that is away, slow, refusing, strict or not there at all.

use std::fs;

use futures_util::future::join_all;
use pombo_testkit::{Authority, MailServer, Process, until};
use serde_json::json;

use super::{ANA, BIA, Office, alert_emails, customer, report, waiting, watched};
use crate::support::{Scene, count, deployment, endpoint_path, event, wait_for_metric};

async fn wait_for_more(pombo: &Process, name: &str, labels: &[(&str, &str)], than: f64) {
    until(&format!("{name} to rise"), async || pombo.metric(name, labels).await > Some(than)).await;
}

#[tokio::test]
async fn a_server_that_is_down_or_refusing_loses_nothing() {
    let office = Office::start().await;
    let Office { api, mail, pombo, .. } = &office;
    let endpoint = watched(api, &[ANA]).await;
    mail.link().cut();

    watched(&customer(api, json!({})).await, &[BIA]).await;
    office.fail(&endpoint).await;

    wait_for_more(pombo, "pombo_mails_total", &[("outcome", "failed")], 2.0).await;
    wait_for_more(pombo, "pombo_mail_overdue_seconds", &[], 0.0).await;
    mail.refuse_with(Some(550)).await;
    mail.link().restore();
    wait_for_metric(pombo, "pombo_mail_refused_addresses", &[], 2.0).await;
    mail.refuse_with(None).await;
    office.settle().await;
    mail.wait_for(ANA, 1).await.expect("is failing", "");
    mail.wait_for(BIA, 1).await.expect("confirm that", "");
    assert_eq!(mail.count().await, 2);
    wait_for_metric(pombo, "pombo_mail_overdue_seconds", &[], 0.0).await;
}

#[tokio::test]
async fn a_refused_address_holds_up_no_other_and_is_given_up_on_after_five_days() {
    let office = Office::with(MailServer::with_options(&["--smtp-allowed-recipients", "^bia@"]).await).await;
    let endpoint = watched(&office.api, &[ANA, BIA]).await;

    office.fail(&endpoint).await;

    office.mail.wait_for(BIA, 1).await;
    wait_for_metric(&office.pombo, "pombo_mail_refused_addresses", &[], 1.0).await;
    wait_for_metric(&office.pombo, "pombo_mail_overdue_seconds", &[], 0.0).await;
    assert!(alert_emails(&office.api, &endpoint).await[0]["refused_since"].is_string());
    let sql = office.deployment.sql().await;
    sql.batch_execute("UPDATE recipients SET refused_since = refused_since - interval '6 days'")
        .await
        .unwrap();
    office.settle().await;
    assert_eq!(office.mail.count().await, 1);
}

#[tokio::test]
async fn a_server_that_hangs_holds_no_lock_and_a_killed_senders_mail_is_taken_over() {
    let mail = MailServer::start().await;
    let scene = Scene::on(deployment().await.with(|all| mail.configure(all))).await;
    let endpoint = scene.endpoint(json!({"alert_emails": [ANA]})).await;
    let sql = scene.deployment.sql().await;
    mail.link().stall();
    report(&scene.deployment, &endpoint, false).await;
    until("the mail to be under way", async || mail.link().connections() > 0).await;
    let lease = "SELECT (extract(epoch FROM not_before) * 1000)::bigint FROM recipients";
    let first_lease = count(&sql, lease).await;

    scene.api.send(event("e1")).await;
    scene.delivered("e1").await;
    let changes = "SELECT max(changes)::bigint FROM alert_subscriptions";
    until("the recovery to be raised", async || count(&sql, changes).await == 2).await;
    until("the lease to be renewed", async || count(&sql, lease).await > first_lease).await;

    drop(scene.pombo);
    mail.link().cut();
    mail.link().restore();
    let _successor = scene.deployment.start("api").await;
    sql.batch_execute("UPDATE recipients SET not_before = now()").await.unwrap();
    mail.wait_for(ANA, 1).await.expect("has recovered", "was failing");
}

#[tokio::test]
async fn an_alert_that_is_raised_during_a_mail_gets_the_next_one() {
    let office = Office::start().await;
    let endpoint = watched(&office.api, &[ANA]).await;
    office.mail.link().stall();
    office.fail(&endpoint).await;
    until("the mail to be under way", async || office.mail.link().connections() > 0).await;

    office.recover(&endpoint).await;
    office.mail.link().restore();

    office.mail.wait_for(ANA, 1).await.expect("is failing", "");
    office.mail.wait_for(ANA, 2).await.expect("has recovered", "");
}

#[tokio::test]
async fn replicas_send_each_mail_once() {
    let office = Office::start().await;
    let _replicas = join_all([(); 2].map(|()| office.deployment.start("api"))).await;
    let mut endpoints = Vec::new();
    for endpoint in 0..6 {
        let addresses = [0, 1, 2, 3, 4].map(|number| format!("n{endpoint}{number}@customer.example"));
        endpoints.push(watched(&office.api, &addresses.each_ref().map(String::as_str)).await);
    }

    join_all(endpoints.iter().map(|endpoint| office.fail(endpoint))).await;

    office.settle().await;
    assert_eq!(office.mail.count().await, 30);
}

#[tokio::test]
async fn what_happened_before_there_was_a_mail_server_is_never_sent() {
    let deployment = deployment().await;
    let without = deployment.start("api").await;
    let endpoint = watched(&without.api(), &[ANA]).await;
    let typed = watched(&customer(&without.api(), json!({})).await, &[BIA]).await;
    report(&deployment, &endpoint, false).await;
    without.stop().await;

    let mail = MailServer::start().await;
    let with = mail.configure(deployment.launch("api")).start().await;

    assert_eq!((waiting(&deployment).await, mail.count().await), (0, 0));
    report(&deployment, &endpoint, true).await;
    customer(&with.api(), json!({}))
        .await
        .patch(&endpoint_path(&typed), json!({"description": "Shop"}))
        .await
        .expect(200);
    mail.wait_for(ANA, 1).await.expect("has recovered", "");
    mail.wait_for(BIA, 1).await.expect("confirm that", "");
}

#[tokio::test]
async fn mail_goes_over_either_kind_of_tls_with_a_login_and_the_doctor_checks_both() {
    let (authority, stranger) = (Authority::generate(), Authority::generate());
    let identity = authority.issue();
    let dir = tempfile::tempdir().unwrap();
    let files = [
        ("smtp-tls-cert", &*identity.certificate),
        ("smtp-tls-key", &identity.key),
        ("smtp-auth-file", "ana:p@ss/1"),
    ];
    let files = files.map(|(option, contents)| {
        fs::write(dir.path().join(option), contents).unwrap();
        format!("--{option}={}", dir.path().join(option).display())
    });
    let kinds = [("--smtp-require-starttls", "smtp", "?tls=required"), ("--smtp-require-tls", "smtps", "")];

    for (kind, scheme, query) in kinds {
        let mail = MailServer::with_options(&[&files[0], &files[1], &files[2], kind]).await;
        let url =
            |password| mail.link().url().replace("smtp://", &format!("{scheme}://ana:{password}@")) + query;
        let deployment = deployment().await.with(|all| {
            mail.configure(all)
                .env("POMBO_SMTP_URL", url("p%40ss%2F1"))
                .env("SSL_CERT_FILE", authority.file())
        });
        let pombo = deployment.start("api").await;
        watched(&customer(&pombo.api(), json!({})).await, &[ANA]).await;
        mail.wait_for(ANA, 1).await;

        let doctor = || deployment.launch("doctor");
        for (doctor, verdict, cause) in [
            (doctor(), "ok", "answers"),
            (doctor().env("POMBO_SMTP_URL", url("wrong")), "FAIL", "535"),
            (doctor().env("SSL_CERT_FILE", stranger.file()), "FAIL", "certificate"),
        ] {
            let said = doctor.run().await.stdout;
            let start = format!("{verdict:6}mail");
            assert!(said.lines().any(|line| line.starts_with(&start) && line.contains(cause)), "{said}");
        }
    }
}

#[tokio::test]
async fn a_server_without_tls_is_not_used_where_tls_is_required() {
    let mail = MailServer::start().await;
    let deployment = deployment().await.with(|all| mail.configure(all));
    for (tls, verdict) in [("opportunistic", "ok    mail"), ("required", "STARTTLS is not supported")] {
        let url = format!("{}?tls={tls}", mail.link().url());
        let said = deployment.launch("doctor").env("POMBO_SMTP_URL", url).run().await.stdout;
        assert!(said.contains(verdict), "{said}");
    }
}

#[tokio::test]
async fn a_mail_server_needs_a_sender() {
    let launch = deployment().await.launch("api").env("POMBO_SMTP_URL", "smtp://127.0.0.1:1");
    for (launch, words) in [
        (launch.clone(), "POMBO_MAIL_FROM is required"),
        (launch.env("POMBO_MAIL_FROM", "nobody"), "POMBO_MAIL_FROM: must look like"),
    ] {
        let exit = launch.run().await;
        assert!(!exit.status.success() && exit.stderr.contains(words), "{}", exit.stderr);
    }
}
