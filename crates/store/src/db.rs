//! The pool, and the connections and transactions that it lends.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Object, Pool};
use pombo_core::keyring::Keyring;
use pombo_core::vault::Vault;
use pombo_core::{EndpointKey, TenantId, Time};
use tokio_postgres::{Client, Row};

use crate::bucket::Bucket;
use crate::connect::Connector;
use crate::functions::FUNCTIONS;
use crate::observed::Observed;
use crate::param::Param;
use crate::{Error, Result};

pub const POOL_SIZE: usize = 12;
/// How long a statement may take before Postgres counts as away.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Store {
    connector: Connector,
    pool: Pool,
    vault: Arc<Vault>,
    pub(crate) keyring: Keyring,
    pub(crate) bucket: Option<Bucket>,
    pub(crate) observed: Arc<Observed>,
}

impl Store {
    /// Connects only when a connection is first needed. Events can be stored and read after [`Self::load_keys`].
    pub fn new(url: &str, vault: Vault, bucket: Option<Bucket>) -> Result<Self> {
        let connector = Connector::new(url)?;
        Ok(Self {
            pool: connector.pool(POOL_SIZE),
            connector,
            vault: Arc::new(vault),
            keyring: Keyring::default(),
            bucket,
            observed: Arc::default(),
        })
    }

    /// The same database through other connections, for work that must not wait for this pool, or use it up.
    pub fn with_own_pool(&self, size: usize) -> Self {
        Self { pool: self.connector.pool(size), ..self.clone() }
    }

    /// Another database, which is not Pombo's, through one connection.
    pub(crate) fn elsewhere(&self, url: &str) -> Result<Self> {
        let connector = Connector::new(url)?;
        Ok(Self { pool: connector.pool(1), connector, observed: Arc::default(), ..self.clone() })
    }

    /// The keys of this database, which the store keeps up to date.
    pub fn keyring(&self) -> &Keyring {
        &self.keyring
    }

    /// A connection on which each statement commits by itself.
    pub async fn db(&self) -> Result<Db> {
        Ok(Db {
            client: Some(self.pool.get().await?),
            vault: self.vault.clone(),
            keyring: self.keyring.clone(),
            observed: self.observed.clone(),
            timeout: STATEMENT_TIMEOUT,
            is_busy: false,
            is_spent: false,
            in_transaction: false,
            measured: None,
        })
    }

    /// A transaction, which rolls back unless [`Db::commit`] is called.
    pub async fn begin(&self) -> Result<Db> {
        let mut db = self.db().await?;
        // Fails from the moment that a migration has made the schema too new for this build.
        db.begin(&format!("SELECT '{}'::regnamespace", *FUNCTIONS)).await?;
        Ok(db)
    }
}

pub struct Db {
    client: Option<Object>,
    pub(crate) vault: Arc<Vault>,
    pub(crate) keyring: Keyring,
    pub(crate) observed: Arc<Observed>,
    pub(crate) timeout: Duration,
    /// A statement has not been answered, so the connection is of no use to anyone else.
    is_busy: bool,
    /// The connection is not to go back to the pool.
    is_spent: bool,
    in_transaction: bool,
    /// Holds while the transaction only adds endpoints. Whatever else changes one must clear it.
    pub(crate) measured: Option<Measured>,
}

/// The size of a tenant's endpoints up to a key, as [`Db::configuration_bytes`] last found it.
pub(crate) struct Measured {
    pub tenant: TenantId,
    pub up_to: EndpointKey,
    pub bytes: i64,
}

impl Db {
    /// Starts a transaction with these statements. The timeout frees the locks of a process that froze in one.
    pub(crate) async fn begin(&mut self, statements: &str) -> Result<()> {
        self.in_transaction = true;
        self.script(&format!("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'; {statements}"))
            .await
    }

    pub async fn commit(mut self) -> Result<()> {
        self.script("COMMIT").await?;
        self.in_transaction = false;
        Ok(())
    }

    /// Unlike a drop, returns only once the transaction's locks are free.
    pub(crate) async fn rollback(mut self) -> Result<()> {
        self.script("ROLLBACK").await?;
        self.in_transaction = false;
        Ok(())
    }

    /// The database's clock, by which every due time and lease is kept.
    pub async fn now(&mut self) -> Result<Time> {
        Ok(self.one("SELECT clock_timestamp()", &[]).await?.get(0))
    }

    /// For housekeeping whose statements grow with the data.
    pub(crate) fn allow_long_statements(&mut self) {
        self.timeout = Duration::from_secs(3600);
    }

    pub(crate) fn close_after_use(&mut self) {
        self.is_spent = true;
    }

    /// A connection keeps buffers as large as its largest statement, so one that sends this much is not kept.
    pub(crate) fn expect_to_send(&mut self, bytes: usize) {
        const LARGEST_KEPT: usize = 3 << 20;
        self.is_spent |= bytes > LARGEST_KEPT;
    }

    pub(crate) async fn all(&mut self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Row>> {
        let params: Vec<_> = params.iter().map(|param| param.typed()).collect();
        self.run(async |client| client.query_typed(sql, &params).await).await
    }

    /// Calls an SQL function by the names of its arguments, so that two arrays of one type cannot be swapped.
    pub(crate) async fn call(
        &mut self,
        function: &str,
        arguments: &[(&str, &dyn Param)],
    ) -> Result<Vec<Row>> {
        let named: Vec<_> =
            (1..).zip(arguments).map(|(number, (name, _))| format!("{name} => ${number}")).collect();
        let sql = format!("SELECT * FROM {}.{function}({})", *FUNCTIONS, named.join(", "));
        self.all(&sql, &Vec::from_iter(arguments.iter().map(|(_, value)| *value))).await
    }

    pub(crate) async fn optional(&mut self, sql: &str, params: &[&dyn Param]) -> Result<Option<Row>> {
        Ok(self.all(sql, params).await?.pop())
    }

    pub(crate) async fn one(&mut self, sql: &str, params: &[&dyn Param]) -> Result<Row> {
        let params: Vec<_> = params.iter().map(|param| param.typed()).collect();
        self.run(async |client| client.query_typed_one(sql, &params).await).await
    }

    /// Returns how many rows the statement changed.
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
        let answer = tokio::time::timeout(self.timeout, work(client)).await.map_err(|_| Error::Timeout)?;
        // After a failover a connection can be open and yet useless, as one to a read-only server is.
        let answer = answer.map_err(Error::from).inspect_err(|error| self.observed.note_failure(error));
        self.is_busy = answer.as_ref().is_err_and(|error| error.is_outage() && !error.is_lost_race());
        answer
    }
}

impl Drop for Db {
    fn drop(&mut self) {
        let Some(client) = self.client.take() else { return };
        if self.is_busy || self.is_spent {
            drop(Object::take(client));
        } else if self.in_transaction {
            tokio::spawn(async move {
                if !matches!(
                    tokio::time::timeout(STATEMENT_TIMEOUT, client.batch_execute("ROLLBACK")).await,
                    Ok(Ok(()))
                ) {
                    drop(Object::take(client));
                }
            });
        }
    }
}
