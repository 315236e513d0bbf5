//! The pool, and the connections and transactions that it lends.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Object, Pool};
use pombo_core::Time;
use pombo_core::vault::Vault;
use tokio_postgres::{Client, Row};

use crate::param::Param;
use crate::{Error, Result, connect};

/// How long a statement may take before Postgres counts as away.
const PATIENCE: Duration = Duration::from_secs(15);

/// The timeout frees the locks of a process that froze in the middle of a transaction.
const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'";

#[derive(Clone)]
pub struct Store {
    pool: Pool,
    vault: Arc<Vault>,
}

impl Store {
    /// Connects only when a connection is first needed.
    pub fn new(url: &str, vault: Vault) -> Result<Self> {
        Ok(Self { pool: connect::pool(url)?, vault: Arc::new(vault) })
    }

    /// A connection on which each statement commits by itself.
    pub async fn db(&self) -> Result<Db> {
        let (client, vault) = (Some(self.pool.get().await?), self.vault.clone());
        Ok(Db { client, vault, patience: PATIENCE, is_busy: false, in_transaction: false })
    }

    /// A transaction, which rolls back unless [`Db::commit`] is called.
    pub async fn begin(&self) -> Result<Db> {
        let mut db = self.db().await?;
        db.in_transaction = true;
        db.script(BEGIN).await?;
        Ok(db)
    }
}

pub struct Db {
    client: Option<Object>,
    pub(crate) vault: Arc<Vault>,
    patience: Duration,
    /// A statement has not been answered, so the connection is of no use to anyone else.
    is_busy: bool,
    in_transaction: bool,
}

impl Db {
    pub async fn commit(mut self) -> Result<()> {
        self.script("COMMIT").await?;
        self.in_transaction = false;
        Ok(())
    }

    /// The database's clock, by which every due time and lease is kept.
    pub async fn now(&mut self) -> Result<Time> {
        Ok(self.one("SELECT clock_timestamp()", &[]).await?.get(0))
    }

    /// For housekeeping whose statements grow with the data.
    pub(crate) fn be_patient(&mut self) {
        self.patience = Duration::from_secs(3600);
    }

    pub(crate) async fn all(&mut self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Row>> {
        let params: Vec<_> = params.iter().map(|param| param.typed()).collect();
        self.run(async |client| client.query_typed(sql, &params).await).await
    }

    pub(crate) async fn optional(&mut self, sql: &str, params: &[&dyn Param]) -> Result<Option<Row>> {
        Ok(self.all(sql, params).await?.pop())
    }

    pub(crate) async fn one(&mut self, sql: &str, params: &[&dyn Param]) -> Result<Row> {
        let params: Vec<_> = params.iter().map(|param| param.typed()).collect();
        self.run(async |client| client.query_typed_one(sql, &params).await).await
    }

    /// Returns how many rows it changed.
    pub(crate) async fn execute(&mut self, sql: &str, params: &[&dyn Param]) -> Result<u64> {
        let params: Vec<_> = params.iter().map(|param| param.typed()).collect();
        self.run(async |client| client.execute_typed(sql, &params).await).await
    }

    pub(crate) async fn script(&mut self, sql: &str) -> Result<()> {
        self.run(async |client| client.batch_execute(sql).await).await
    }

    async fn run<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        let client = self.client.as_ref().expect("the client is taken only on drop");
        self.is_busy = true;
        let answer = tokio::time::timeout(self.patience, work(client)).await.map_err(|_| Error::Timeout)?;
        // After a failover a connection can be open and yet useless, as one to a read-only server is.
        let answer = answer.map_err(Error::from);
        self.is_busy = answer.as_ref().is_err_and(|error| error.is_outage() && !error.is_lost_race());
        answer
    }
}

impl Drop for Db {
    fn drop(&mut self) {
        let Some(client) = self.client.take() else { return };
        if self.is_busy {
            drop(Object::take(client));
        } else if self.in_transaction {
            tokio::spawn(async move {
                if !matches!(
                    tokio::time::timeout(PATIENCE, client.batch_execute("ROLLBACK")).await,
                    Ok(Ok(()))
                ) {
                    drop(Object::take(client));
                }
            });
        }
    }
}
