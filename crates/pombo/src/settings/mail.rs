//! The mail server, and whom mail is from.

use anyhow::{Context, Result};
use pombo_mail::{Sender, Smtp};

use super::layers::Layers;

#[derive(Clone)]
pub struct Mail {
    pub smtp: Smtp,
    pub sender: Sender,
}

/// `None` if there is no mail server.
pub fn mail(from: &mut Layers) -> Result<Option<Mail>> {
    let smtp = from.secret("smtp_url", Smtp::new)?;
    let sender: Option<Sender> = from.parsed("mail_from")?;
    let Some(smtp) = smtp else { return Ok(None) };
    let sender = sender.context("POMBO_MAIL_FROM is required with POMBO_SMTP_URL")?;
    Ok(Some(Mail { smtp: smtp.greeting_as(sender.domain()), sender }))
}
