//! A publisher that writes to an outbox table.

use anyhow::Result;
use tokio_postgres::{Client, NoTls};

const TABLE: &str = "CREATE TABLE outbox (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id       uuid NOT NULL DEFAULT gen_random_uuid(),
    event    json NOT NULL)";

pub struct Outbox(Client);

impl Outbox {
    /// Makes the table, and returns the source that reads it.
    pub async fn create(url: &str) -> Result<String> {
        Self::connect(url).await?.0.batch_execute(TABLE).await?;
        Ok(format!("[[sources]]\nname = 'outbox'\noutbox = {{ url = '{url}', table = 'outbox' }}"))
    }

    pub async fn connect(url: &str) -> Result<Self> {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
        tokio::spawn(connection);
        Ok(Self(client))
    }

    /// Commits the events in one transaction.
    pub async fn insert(&self, events: &[&str]) -> Result<()> {
        self.0.execute("INSERT INTO outbox (event) SELECT unnest($1::text[])::json", &[&events]).await?;
        Ok(())
    }
}
