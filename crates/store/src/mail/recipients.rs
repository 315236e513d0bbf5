//! The addresses that a tenant's endpoints have named, and whether each wants mail.

use pombo_core::{EndpointKey, TenantId, Time, ids};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::{Db, Result};

/// What [`Db::recipient_in`] reads of `recipients r` and its `tenants t`.
pub(super) const RECIPIENT_COLUMNS: &str = "r.key, r.tenant, r.id, r.contact, r.status, r.confirmation_due, \
    r.confirmation_sent_at, r.alerted_at, r.refused_since, coalesce(r.locale, t.locale) AS locale, t.name";

/// Only a `confirmed` address gets alerts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RecipientStatus {
    Pending,
    Confirmed,
    Unsubscribed,
}

/// Stored sealed. There is no `Debug`, so it cannot reach a log.
#[derive(Serialize, Deserialize)]
pub struct Contact {
    /// In the one spelling by which addresses are compared.
    pub address: String,
    /// Whoever has this can confirm and unsubscribe.
    pub token: String,
}

pub struct Recipient {
    pub key: i64,
    pub id: String,
    pub tenant: TenantId,
    pub tenant_name: Option<String>,
    pub contact: Contact,
    pub status: RecipientStatus,
    /// Its own, or else its tenant's.
    pub locale: Option<String>,
    pub confirmation_due: bool,
    pub confirmation_sent_at: Option<Time>,
    pub alerted_at: Option<Time>,
    pub refused_since: Option<Time>,
}

pub struct NewRecipient<'a> {
    pub tenant: &'a TenantId,
    pub contact: &'a Contact,
    pub token_hash: &'a [u8],
    pub locale: Option<&'a str>,
}

impl Db {
    pub async fn recipient(&mut self, tenant: &TenantId, address: &str) -> Result<Option<Recipient>> {
        let sql = select("r.tenant = $1 AND r.address_hash = $2");
        let hash = self.keyring.hash(tenant.as_str(), address);
        self.optional(&sql, &[tenant, &hash]).await?.map(|row| self.recipient_in(&row)).transpose()
    }

    pub async fn recipient_by_token(&mut self, token_hash: &[u8]) -> Result<Option<Recipient>> {
        let row = self.optional(&select("r.token_hash = $1"), &[&token_hash]).await?;
        row.map(|row| self.recipient_in(&row)).transpose()
    }

    /// It starts as pending, with no mail due. Belongs in a transaction that has locked the tenant.
    pub async fn insert_recipient(&mut self, new: NewRecipient<'_>) -> Result<Recipient> {
        let NewRecipient { tenant, contact, token_hash, locale } = new;
        let sql = format!(
            "WITH r AS (
                 INSERT INTO recipients (tenant, id, address_hash, token_hash, contact, locale, status)
                 VALUES ($1, $2, $3, $4, $5, $6, 'pending') RETURNING *
             )
             SELECT {RECIPIENT_COLUMNS} FROM r JOIN tenants t ON t.id = r.tenant"
        );
        let hash = self.keyring.hash(tenant.as_str(), &contact.address);
        let sealed = self.vault.seal(tenant, contact);
        let row =
            self.one(&sql, &[tenant, &ids::generate("adr"), &hash, &token_hash, &sealed, &locale]).await?;
        self.recipient_in(&row)
    }

    /// Notes that a customer has typed the address, and with `should_ask` makes its confirmation due. Returns how many
    /// the tenant's customers have typed in a day, with this one.
    pub async fn note_typed(&mut self, recipient: &Recipient, should_ask: bool) -> Result<i64> {
        let sql = "UPDATE recipients SET typed_at = now(), confirmation_due = $2 AND status = 'pending'
                   WHERE key = $1";
        self.execute(sql, &[&recipient.key, &should_ask]).await?;
        let sql = "SELECT count(*) FROM recipients WHERE tenant = $1 AND typed_at > now() - interval '24 h'";
        Ok(self.one(sql, &[&recipient.tenant]).await?.get(0))
    }

    /// Returns false if the status is no longer the one that was read.
    pub async fn set_recipient_status(&mut self, recipient: &Recipient, to: RecipientStatus) -> Result<bool> {
        let sql =
            "UPDATE recipients SET status = $3, confirmation_due = false WHERE key = $1 AND status = $2";
        let [from, to] = [recipient.status, to].map(<&str>::from);
        Ok(self.execute(sql, &[&recipient.key, &from, &to]).await? > 0)
    }

    /// Has these recipients, and no others, hear of the endpoint.
    pub async fn set_subscribers(
        &mut self,
        tenant: &TenantId,
        endpoint: EndpointKey,
        recipients: &[i64],
    ) -> Result<()> {
        let sql = "
            WITH removed AS (DELETE FROM alert_subscriptions WHERE endpoint = $2 AND recipient <> ALL ($3))
            INSERT INTO alert_subscriptions (tenant, endpoint, recipient) SELECT $1, $2, unnest($3)
            ON CONFLICT DO NOTHING";
        self.execute(sql, &[tenant, &endpoint, &recipients]).await.map(drop)
    }

    pub(super) fn recipient_in(&self, row: &Row) -> Result<Recipient> {
        let tenant = row.get("tenant");
        Ok(Recipient {
            key: row.get("key"),
            id: row.get("id"),
            tenant_name: row.get("name"),
            contact: self.vault.open(&tenant, row.get("contact"))?,
            status: row.get::<_, &str>("status").parse().expect("the table checks the status"),
            locale: row.get("locale"),
            confirmation_due: row.get("confirmation_due"),
            confirmation_sent_at: row.get("confirmation_sent_at"),
            alerted_at: row.get("alerted_at"),
            refused_since: row.get("refused_since"),
            tenant,
        })
    }
}

fn select(condition: &str) -> String {
    format!(
        "SELECT {RECIPIENT_COLUMNS} FROM recipients r JOIN tenants t ON t.id = r.tenant WHERE {condition}"
    )
}
