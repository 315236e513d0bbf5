//! The outbox of alerts, which has room for one to each recipient about each endpoint.

use pombo_core::{EndpointKey, Time};
use strum::{EnumString, IntoStaticStr};

use super::Recipient;
use crate::param::column;
use crate::{Db, Result, Store};

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum AlertKind {
    Disabled,
    Failing,
    Recovered,
}

#[derive(Clone)]
pub struct Alert {
    pub endpoint: EndpointKey,
    pub endpoint_id: String,
    pub kind: AlertKind,
    pub raised_at: Time,
    /// How many changes it stands for.
    pub changes: i32,
    /// Someone has since deleted, enabled or moved the endpoint, so the alert is no longer true.
    pub is_outdated: bool,
}

/// The statement that raises alerts. `changes` is a query for endpoints' `key` and `alert`. Rows are locked in the order
/// of their keys, here and when they are cleared, so that a worker and a sender cannot deadlock.
pub(crate) fn raise_alerts(changes: &str) -> String {
    format!(
        "UPDATE alert_subscriptions s
         SET alert = raised.alert, raised_at = clock_timestamp(), changes = s.changes + 1,
             waiting_since = coalesce(s.waiting_since, now())
         FROM (SELECT s.endpoint, s.recipient, c.alert
               FROM ({changes}) c
               JOIN alert_subscriptions s ON s.endpoint = c.key
               JOIN recipients r ON r.key = s.recipient AND r.status = 'confirmed'
               WHERE (SELECT mail_off_since IS NULL FROM fleet)
               ORDER BY s.endpoint, s.recipient FOR NO KEY UPDATE OF s) raised
         WHERE (s.endpoint, s.recipient) = (raised.endpoint, raised.recipient)"
    )
}

const NO_ALERT: &str = "alert = NULL, raised_at = NULL, waiting_since = NULL, changes = 0";

impl Store {
    /// Tells the workers whether anyone would send their alerts. What was left unsent when mail was turned off is
    /// dropped if that was over a day ago.
    pub async fn set_mail_on(&self, is_on: bool) -> Result<()> {
        let mut db = self.db().await?;
        if db.one("SELECT mail_off_since IS NULL FROM fleet", &[]).await?.get::<_, bool>(0) == is_on {
            return Ok(());
        }
        let sql = format!(
            "WITH stale AS (SELECT FROM fleet WHERE mail_off_since < now() - interval '24 h'),
             alerts AS (
                 UPDATE alert_subscriptions SET {NO_ALERT} WHERE alert IS NOT NULL AND EXISTS (TABLE stale)
             ), confirmations AS (
                 UPDATE recipients SET confirmation_due = false WHERE confirmation_due AND EXISTS (TABLE stale)
             )
             UPDATE fleet SET mail_off_since = CASE WHEN NOT $1 THEN now() END"
        );
        db.execute(&sql, &[&is_on]).await.map(drop)
    }
}

impl Db {
    pub(crate) async fn alert_of_disabling(&mut self, endpoint: EndpointKey) -> Result<()> {
        self.execute(&raise_alerts("SELECT $1 AS key, 'disabled' AS alert"), &[&endpoint]).await.map(drop)
    }

    pub async fn waiting_alerts(&mut self, recipient: &Recipient) -> Result<Vec<Alert>> {
        let sql = "
            SELECT s.*, e.id, e.deleted_at IS NOT NULL OR (alert = 'failing' AND NOT e.failing)
                              OR (alert = 'disabled' AND e.disabled_at IS NULL) AS is_outdated
            FROM alert_subscriptions s JOIN endpoints e ON e.key = s.endpoint
            WHERE s.recipient = $1 AND s.alert IS NOT NULL ORDER BY s.endpoint";
        Ok(column(&self.all(sql, &[&recipient.key]).await?, |row| Alert {
            endpoint: row.get("endpoint"),
            endpoint_id: row.get("id"),
            kind: row.get::<_, &str>("alert").parse().expect("the table checks the alert"),
            raised_at: row.get("raised_at"),
            changes: row.get("changes"),
            is_outdated: row.get("is_outdated"),
        }))
    }

    /// Leaves any alert that has taken the place of one of these.
    pub async fn clear_alerts(&mut self, recipient: &Recipient, alerts: &[Alert]) -> Result<()> {
        let sql = format!(
            "UPDATE alert_subscriptions SET {NO_ALERT} WHERE recipient = $1 AND endpoint IN (
                 SELECT endpoint FROM alert_subscriptions s
                 JOIN unnest($2, $3) told (endpoint, raised_at) USING (endpoint, raised_at)
                 WHERE recipient = $1 ORDER BY endpoint FOR NO KEY UPDATE OF s)"
        );
        let endpoints = column(alerts, |alert| alert.endpoint);
        let times = column(alerts, |alert| alert.raised_at);
        self.execute(&sql, &[&recipient.key, &endpoints, &times]).await.map(drop)
    }
}
