//! The checks that ask the mail server.

use super::check::Check;
use crate::settings::Settings;

/// It sends nothing, so it cannot tell whether the server takes mail from `POMBO_MAIL_FROM`.
pub async fn examine(settings: &Settings) -> Vec<Check> {
    let Some(mail) = &settings.mail else { return Vec::new() };
    let mut checks = vec![match mail.smtp.check().await {
        Ok(()) => Check::ok("mail", "The mail server answers, and takes any login that the URL has."),
        Err(error) => Check::failure("mail", error, "Check the host, port, login and TLS of POMBO_SMTP_URL."),
    }];
    if settings.public_url.is_none() {
        let detail = "The links in mail lead to POMBO_LISTEN, where recipients may not reach them.";
        checks.push(Check::warning("mail", detail, "Set POMBO_PUBLIC_URL."));
    }
    checks
}
