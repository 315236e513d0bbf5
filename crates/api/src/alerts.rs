//! Who is told by mail of an endpoint's health: the addresses that it names, and what their owners have answered.

use std::collections::BTreeMap;
use std::net::IpAddr;

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::{Credential, Need, Principal, Problem, Token};
use pombo_core::endpoint::Record;
use pombo_core::{Fault, Invalid, Json, TenantId, Time};
use pombo_mail::canonical_address;
use pombo_store::Db;
use pombo_store::audit::NewAuditEntry;
use pombo_store::mail::{Contact, NewRecipient, Recipient, RecipientStatus};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::audit::audit;
use crate::scope::{ItemPath, find_endpoint};
use crate::{Api, Page};

/// Each such address is sent a confirmation, so without a limit anyone with a tenant could write to any number.
const MOST_TYPED_IN_A_DAY: i64 = 20;
/// How the audit log names whoever followed a link in a mail.
const RECIPIENT: &str = "recipient";

/// An address of an endpoint's `alert_emails`. Its status holds for all of the tenant's endpoints.
#[derive(Serialize, ToSchema)]
pub struct AlertEmail {
    /// How the audit log names it.
    pub id: String,
    /// As the endpoint has it.
    pub address: String,
    pub status: RecipientStatus,
    /// When the mail server took its one confirmation.
    pub confirmation_sent_at: Option<Time>,
    /// When the mail server last took an alert for it.
    pub alerted_at: Option<Time>,
    /// Since when the mail server has been refusing it.
    pub refused_since: Option<Time>,
}

/// What a link in a mail shows to whoever has it.
#[derive(Serialize)]
pub struct MailSubscription {
    pub address: String,
    /// The tenant's name, or else its id.
    pub account: String,
    pub status: RecipientStatus,
    pub locale: Option<String>,
}

impl From<Recipient> for MailSubscription {
    fn from(recipient: Recipient) -> Self {
        let Recipient { contact, tenant, tenant_name, status, locale, .. } = recipient;
        Self { address: contact.address, account: tenant_name.unwrap_or(tenant.to_string()), status, locale }
    }
}

impl Api {
    pub async fn alert_emails(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<Vec<AlertEmail>, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let mut db = self.store.db().await?;
        let endpoint = find_endpoint(&mut db, tenant, id).await?;
        let mut emails = Vec::new();
        for (canonical, typed) in addresses(&endpoint)? {
            emails.extend(db.recipient(tenant, &canonical).await?.map(|recipient| AlertEmail {
                id: recipient.id,
                address: typed.to_owned(),
                status: recipient.status,
                confirmation_sent_at: recipient.confirmation_sent_at,
                alerted_at: recipient.alerted_at,
                refused_since: recipient.refused_since,
            }));
        }
        Ok(emails)
    }

    /// Takes out the addresses that want no mail or have not said so, since an import confirms what it is given.
    pub(crate) async fn keep_confirmed_emails(db: &mut Db, endpoint: &mut Record) -> Result<(), Problem> {
        let mut confirmed = Vec::new();
        for (canonical, typed) in addresses(endpoint)? {
            let recipient = db.recipient(&endpoint.tenant, &canonical).await?;
            if recipient.is_some_and(|recipient| recipient.status == RecipientStatus::Confirmed) {
                confirmed.push(typed.to_owned());
            }
        }
        endpoint.credentials.alert_emails = confirmed;
        Ok(())
    }

    /// The token of a link in a mail is all the permission that this takes. `client` is where the request came from.
    pub async fn mail_subscription(
        &self,
        token: &str,
        client: Option<IpAddr>,
    ) -> Result<MailSubscription, Problem> {
        self.authenticator.limit_stranger(client)?;
        Ok(find_recipient(&mut self.store.db().await?, token).await?.into())
    }

    /// Confirms, subscribes again or unsubscribes, for whoever has the link.
    pub async fn answer_mail(
        &self,
        token: &str,
        client: Option<IpAddr>,
        wants_alerts: bool,
    ) -> Result<MailSubscription, Problem> {
        self.authenticator.limit_stranger(client)?;
        let (status, action) = match wants_alerts {
            true => (RecipientStatus::Confirmed, "alert_email.confirmed"),
            false => (RecipientStatus::Unsubscribed, "alert_email.unsubscribed"),
        };
        let mut db = self.store.begin().await?;
        loop {
            let recipient = find_recipient(&mut db, token).await?;
            if recipient.status == status {
                db.commit().await?;
                return Ok(recipient.into());
            }
            if db.set_recipient_status(&recipient, status).await? {
                let (tenant, target) = (Some(&recipient.tenant), Some(recipient.id.as_str()));
                db.audit(NewAuditEntry { tenant, actor: RECIPIENT, action, target, detail: None }).await?;
            }
        }
    }

    /// Checks the `alert_emails` of an endpoint that is being saved, and makes them its recipients.
    pub(crate) async fn save_alert_emails(
        &self,
        db: &mut Db,
        who: &Principal,
        old: Option<&Record>,
        new: &Record,
    ) -> Result<(), Problem> {
        let before = old.map(addresses).transpose()?.unwrap_or_default();
        let after = addresses(new)?;
        if before.is_empty() && after.is_empty() {
            return Ok(());
        }
        let mut recipients = Vec::new();
        for (address, _) in after {
            let is_added = before.iter().all(|(earlier, _)| *earlier != address);
            let known = db.recipient(&new.tenant, &address).await?;
            let is_unknown = known.is_none();
            let recipient = match known {
                Some(recipient) => recipient,
                None => insert_recipient(db, who, &new.tenant, address).await?,
            };
            if recipient.status == RecipientStatus::Pending {
                if who.is_customer() {
                    self.ask_to_confirm(db, who, new, &recipient, is_unknown).await?;
                } else if is_added && db.set_recipient_status(&recipient, RecipientStatus::Confirmed).await? {
                    audit_recipient(db, who, "alert_email.confirmed", new, &recipient).await?;
                }
            }
            recipients.push(recipient.key);
        }
        Ok(db.set_subscribers(&new.tenant, new.key, &recipients).await?)
    }

    /// An address that was typed while there was no mail server is asked when its endpoint is next changed.
    async fn ask_to_confirm(
        &self,
        db: &mut Db,
        who: &Principal,
        endpoint: &Record,
        recipient: &Recipient,
        is_new: bool,
    ) -> Result<(), Problem> {
        let should_ask =
            self.sends_mail && !recipient.confirmation_due && recipient.confirmation_sent_at.is_none();
        if (is_new || should_ask) && db.note_typed(recipient, should_ask).await? > MOST_TYPED_IN_A_DAY {
            let message = format!("at most {MOST_TYPED_IN_A_DAY} new addresses can be added in 24 hours");
            return Err(Invalid::new("alert_emails", message).because(Fault::Limit).into());
        }
        if should_ask {
            audit_recipient(db, who, "alert_email.confirmation_requested", endpoint, recipient).await?;
        }
        Ok(())
    }
}

/// Each of the endpoint's addresses once: as it is compared, and as it was typed.
fn addresses(endpoint: &Record) -> Result<Vec<(String, &str)>, Invalid> {
    let mut addresses: Vec<(String, &str)> = Vec::new();
    for (index, typed) in endpoint.credentials.alert_emails.iter().enumerate() {
        let address =
            canonical_address(typed).map_err(|error| error.within(format!("alert_emails[{index}]")))?;
        if addresses.iter().all(|(earlier, _)| *earlier != address) {
            addresses.push((address, typed));
        }
    }
    Ok(addresses)
}

async fn insert_recipient(
    db: &mut Db,
    who: &Principal,
    tenant: &TenantId,
    address: String,
) -> Result<Recipient, Problem> {
    let locale = match &who.credential {
        Credential::Portal { locale, .. } => locale.as_deref(),
        Credential::AdminKey | Credential::Key { .. } | Credential::Pull { .. } => None,
    };
    let contact = Contact { address, token: Token::generate("") };
    let token = Token::new(&contact.token);
    Ok(db
        .insert_recipient(NewRecipient { tenant, contact: &contact, token_hash: token.hash(), locale })
        .await?)
}

async fn find_recipient(db: &mut Db, token: &str) -> Result<Recipient, Problem> {
    db.recipient_by_token(Token::new(token).hash()).await?.ok_or_else(|| Problem::not_found("link"))
}

/// The audit log is not encrypted, so it gets the address's id.
async fn audit_recipient(
    db: &mut Db,
    who: &Principal,
    action: &str,
    endpoint: &Record,
    recipient: &Recipient,
) -> Result<(), Problem> {
    let detail = Json::of(&BTreeMap::from([("endpoint", &endpoint.id)]));
    audit(db, who, Some(&recipient.tenant), action, Some(&recipient.id), Some(detail)).await
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_alert_emails))
}

/// List an endpoint's alert addresses with their status, on one page
#[utoipa::path(get, path = "/v1/tenants/{tenant}/endpoints/{id}/alert-emails", tag = "Endpoints",
    responses((status = 200, body = Page<AlertEmail>)))]
async fn list_alert_emails(
    State(api): State<Api>,
    who: Principal,
    ItemPath(tenant, id): ItemPath,
) -> Result<Reply<Page<AlertEmail>>, Problem> {
    Ok(Reply(Page { data: api.alert_emails(&who, &tenant, &id).await?, next: None }))
}
