//! The operator's name, logo and colour, and who may frame the portal.

use pombo_testkit::{Answer, http};
use reqwest::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};

use super::{assert_shows, between};
use crate::support::deployment;

#[tokio::test]
async fn pages_wear_the_brand_and_name_who_may_frame_them() {
    let logo = tempfile::Builder::new().suffix(".SVG").tempfile().unwrap();
    std::fs::write(&logo, "<svg/>").unwrap();
    let deployment = deployment().await;
    let plain = deployment.start("api").await;
    let branded = (deployment.launch("api"))
        .env("POMBO_PORTAL_NAME", "Fish & Chips")
        .env("POMBO_PORTAL_LOGO", logo.path())
        .env("POMBO_PORTAL_COLOUR", "#FC0")
        .env("POMBO_PORTAL_FRAME_ORIGINS", "https://app.example.com/, https://*.example.net")
        .start()
        .await;
    let get = async |origin: String, path: &str| Answer::to(http().get(origin + path)).await;
    let policy = |page: &Answer| page.headers[CONTENT_SECURITY_POLICY].to_str().unwrap().to_owned();

    let missing = get(plain.url(), "/portal/nowhere").await;
    assert_shows(&missing.text, "Nothing here · Pombo");
    assert_shows(&policy(&missing), "default-src 'none'; script-src 'self'; style-src 'self';");
    assert!(policy(&missing).ends_with("frame-ancestors 'none'"));

    let page = get(branded.url(), "/portal/sign-in").await;
    assert_shows(&page.text, "Sign in · Fish &amp; Chips");
    assert!(policy(&page).ends_with("frame-ancestors https://app.example.com https://*.example.net"));
    let assets = between(&page.text, r#"<img src=""#, "logo");
    let logo = get(branded.url(), &format!("{assets}logo")).await;
    assert_eq!(
        (logo.text.as_str(), logo.headers[CONTENT_TYPE].to_str().unwrap()),
        ("<svg/>", "image/svg+xml")
    );
    assert_shows(
        &get(branded.url(), &format!("{assets}brand.css")).await.text,
        "#ffcc00; --on-brand: #000000",
    );

    for (name, value) in [("LOGO", "/nowhere.png"), ("COLOUR", "red"), ("FRAME_ORIGINS", "*")] {
        let name = format!("POMBO_PORTAL_{name}");
        let exit = deployment.launch("api").env(&name, value).run().await;
        assert!(!exit.status.success());
        assert_shows(&exit.stderr, &name);
    }
}
