//! Postgres over TLS, with the URLs that providers hand out.

use std::fs;

use pombo_devstack::{Postgres, random_password};
use pombo_testkit::{Authority, Deployment, Identity, Servers};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};
use tempfile::TempDir;
use url::Url;

use super::{assert_connects, assert_delivers};
use crate::support::BINARY;

/// The certificate is for the first of these names, and not for the second.
const NAMED: &str = "localhost";
const UNNAMED: &str = "127.0.0.1";

struct Server {
    postgres: Postgres,
    deployment: Deployment,
    /// It stands for the system's roots too.
    authority: Authority,
    dir: TempDir,
}

/// A provider gives no superuser. Returns the URL of a user that only owns the database.
async fn mere_owner(deployment: &Deployment) -> String {
    let mut url = Url::parse(&deployment.database_url).unwrap();
    let password = random_password();
    let database = &deployment.namespace;
    let sql = format!("CREATE USER app PASSWORD '{password}'; ALTER DATABASE {database} OWNER TO app");
    deployment.sql().await.batch_execute(&sql).await.unwrap();
    url.set_username("app").and(url.set_password(Some(&password))).unwrap();
    url.into()
}

impl Server {
    async fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let authority = Authority::generate();
        let postgres = Postgres::start(&dir.path().join("postgres")).await.unwrap();
        let mut deployment =
            Deployment::on(BINARY, &postgres.url(), &Servers::shared().await.amqp_url()).await;
        deployment.database_url = mere_owner(&deployment).await;
        let deployment = deployment.with(|all| all.env("SSL_CERT_FILE", authority.file()));
        Self { postgres, deployment, authority, dir }
    }

    /// From here on it refuses a connection without TLS. `more` ends that rule in `pg_hba.conf`.
    async fn demand_tls(&mut self, identity: &Identity, more: &str) {
        let files = [
            ("server.crt", identity.certificate.as_str()),
            ("server.key", &identity.key),
            ("clients.crt", &self.authority.pem()),
            ("postgresql.auto.conf", "ssl = on\nssl_ca_file = 'clients.crt'\n"),
            ("pg_hba.conf", &format!("hostssl all all 127.0.0.1/32 scram-sha-256 {more}\n")),
        ];
        files.iter().for_each(|(name, contents)| self.postgres.write(name, contents).unwrap());
        self.postgres.restart().await.unwrap();
    }

    /// Returns the file's path.
    fn save(&self, name: &str, contents: &str) -> String {
        let path = self.dir.path().join(name);
        fs::write(&path, contents).unwrap();
        path.display().to_string()
    }

    fn url(&self, host: &str, query: &str) -> String {
        format!("{}?{query}", self.deployment.database_url.replace("@127.0.0.1", &format!("@{host}")))
    }

    async fn check(&self, host: &str, query: &str, expected: Result<(), &str>) {
        let migrate = self.deployment.launch("migrate");
        assert_connects(migrate, "POMBO_DATABASE_URL", &self.url(host, query), expected).await;
    }

    async fn sslmode_means_what_it_does_in_libpq(&mut self) {
        // As an editor on Windows saves it, under a name that a URL must escape.
        let saved = format!("\u{feff}{}", self.authority.pem().replace('\n', "\r\n"));
        let right = format!("sslrootcert={}", self.save("our ca+1.pem", &saved).replace(' ', "%20"));
        let wrong = format!("sslrootcert={}", self.save("other.pem", &Authority::generate().pem()));
        for query in ["sslmode=require", "sslmode=verify-full", "sslrootcert=system", &right] {
            self.check(NAMED, query, Err("server does not support TLS")).await;
        }

        self.demand_tls(&self.authority.issue_for([NAMED]), "").await;

        let cases = [
            (NAMED, "sslmode=disable", Err("no encryption")),
            (UNNAMED, "", Ok(())),
            (UNNAMED, "sslmode=require&channel_binding=require", Ok(())),
            (NAMED, &format!("sslmode=require&{wrong}"), Err("UnknownIssuer")),
            (UNNAMED, &format!("sslmode=verify-ca&{right}"), Ok(())),
            (NAMED, &format!("sslmode=verify-ca&{wrong}"), Err("UnknownIssuer")),
            (NAMED, &format!("{right}&connect_timeout=10&sslmode=verify-full"), Ok(())),
            (UNNAMED, &format!("sslmode=verify-full&{right}"), Err("not valid for name")),
            (NAMED, &format!("sslmode=verify-full&{wrong}"), Err("UnknownIssuer")),
            (NAMED, "sslmode=verify-full", Ok(())),
            (NAMED, "sslmode=verify-full&sslrootcert=system", Ok(())),
            (UNNAMED, "sslrootcert=system", Err("not valid for name")),
            (NAMED, "sslmode=verify-ful", Err("sslmode")),
            (NAMED, "sslmode=verify-full&sslrootcert=absent.pem", Err("sslrootcert absent.pem")),
            (NAMED, "sslmode=verify-full&sslrootcert=/dev/null", Err("PEM")),
        ];
        for (host, query, expected) in cases {
            self.check(host, query, expected).await;
        }
        let url = self.url(NAMED, &format!("sslmode=verify-full&{right}"));
        let pombo = self.deployment.launch("serve").env("POMBO_DATABASE_URL", url).start().await;
        assert_delivers(&pombo.api(), &pombo.api()).await;
    }

    async fn a_client_certificate_is_sent(&mut self) {
        self.demand_tls(&self.authority.issue_for([NAMED]), "clientcert=verify-ca").await;
        let client = self.authority.issue_for(["pombo"]);
        let certificate = format!("sslcert={}", self.save("client.crt", &client.certificate));
        let key = format!("sslkey={}", self.save("client.key", &client.key));

        self.check(NAMED, "sslmode=verify-full", Err("client certificate")).await;
        self.check(NAMED, &certificate, Err("together")).await;
        self.check(NAMED, &format!("sslmode=verify-full&{certificate}&{key}"), Ok(())).await;
    }

    async fn a_self_signed_certificate_is_its_own_root_until_it_expires(&mut self) {
        for (until, expected) in [(2999, Ok(())), (2020, Err("expired"))] {
            let mut params = CertificateParams::new([NAMED.into()]).unwrap();
            let key = KeyPair::generate().unwrap();
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            params.not_after = date_time_ymd(until, 1, 1);
            let certificate = params.self_signed(&key).unwrap().pem();
            let query = format!("sslmode=verify-full&sslrootcert={}", self.save("own.pem", &certificate));
            self.demand_tls(&Identity { certificate, key: key.serialize_pem() }, "").await;

            self.check(NAMED, &query, expected).await;
            self.check(UNNAMED, &query, Err("invalid peer certificate")).await;
            self.check(NAMED, "sslmode=verify-full", Err("invalid peer certificate")).await;
        }
    }
}

/// One test, since a server of its own is what takes the time.
#[tokio::test]
async fn a_database_url_sets_up_tls_as_in_libpq() {
    let mut server = Server::start().await;

    server.sslmode_means_what_it_does_in_libpq().await;
    server.a_client_certificate_is_sent().await;
    server.a_self_signed_certificate_is_its_own_root_until_it_expires().await;

    server.postgres.stop().await;
}
