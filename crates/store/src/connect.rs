//! From a database URL, as providers hand them out, to a pool.

use std::time::Duration;

use deadpool_postgres::{Manager, Pool, Runtime};
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::tls::Tls;
use crate::{Error, Result};

const POOL_SIZE: usize = 12;
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) fn pool(url: &str) -> Result<Pool> {
    let (tls, url) = Tls::take_from(url);
    let mut config: Config = url.parse().map_err(|error| Error::Url(Error::from(error).to_string()))?;
    config.keepalives_idle(2 * PATIENCE).tcp_user_timeout(4 * PATIENCE);
    if config.get_application_name().is_none() {
        config.application_name("pombo");
    }
    // A check of the certificate is worth nothing if the server may decline to show one.
    if tls.checks_issuer() && config.get_ssl_mode() == SslMode::Prefer {
        config.ssl_mode(SslMode::Require);
    }
    Pool::builder(Manager::new(config, MakeRustlsConnect::new(tls.client_config().map_err(Error::Url)?)))
        .max_size(POOL_SIZE)
        .runtime(Runtime::Tokio1)
        .wait_timeout(Some(PATIENCE))
        .create_timeout(Some(PATIENCE))
        .build()
        .map_err(|error| Error::Url(error.to_string()))
}
