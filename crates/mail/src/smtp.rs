//! The operator's mail server.

use std::net::IpAddr;
use std::time::Duration;

use lettre::Message;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::transport::smtp::{Error, SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT};
use percent_encoding::percent_decode_str;
use pombo_core::Invalid;
use tokio::time::timeout;
use url::Url;

const CONNECT_WITHIN: Duration = Duration::from_secs(20);
/// Longer, since a server that has not answered may yet take the mail, and to try again would then repeat it.
const SEND_WITHIN: Duration = Duration::from_mins(2);
const QUIT_WITHIN: Duration = Duration::from_secs(1);

/// Each mail gets a connection of its own. The library's transport would do the same, but with a timeout for none of the
/// steps, and without telling a refused login from a refused mail.
#[derive(Clone)]
pub struct Smtp {
    host: String,
    port: u16,
    encryption: Encryption,
    tls: TlsParameters,
    login: Option<Credentials>,
    our_name: ClientId,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the mail server did not answer in time")]
    Timeout,
    #[error("the mail server: {0}")]
    Server(#[from] Error),
    /// The server will not have this recipient, as far as a reply's code can say.
    #[error("the mail server: {0}")]
    Refused(Error),
    #[error("the mail could not be written: {0}")]
    Unwritable(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encryption {
    None,
    /// STARTTLS, if the server offers it.
    Opportunistic,
    /// STARTTLS, or no mail.
    Required,
    FromTheStart,
}

impl Smtp {
    /// An error never quotes the URL, which can hold a password.
    pub fn new(url: &str) -> Result<Self, Invalid> {
        let shape =
            "must look like smtp://user:password@host:587 or smtps://…, with the password percent-encoded";
        let is_whole = |url: &Url| {
            matches!(url.scheme(), "smtp" | "smtps")
                && url.host_str().is_some_and(|host| !host.is_empty())
                && matches!(url.path(), "" | "/")
                && url.fragment().is_none()
                && url.username().is_empty() == url.password().is_none()
        };
        let url = Url::parse(url).ok().filter(is_whole).ok_or_else(|| Invalid::new("", shape))?;
        let usual_port = match (url.scheme(), url.password()) {
            ("smtps", _) => SUBMISSIONS_PORT,
            (_, Some(_)) => SUBMISSION_PORT,
            (_, None) => SMTP_PORT,
        };
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Ok(Self {
            host: host(&url).into(),
            port: url.port().unwrap_or(usual_port),
            encryption: encryption(&url)?,
            tls: TlsParameters::new(host(&url).into()).map_err(|error| Invalid::new("", error))?,
            login: url
                .password()
                .map(|password| Credentials::new(decoded(url.username()), decoded(password))),
            our_name: ClientId::default(),
        })
    }

    /// Gives the server this name for us. Many refuse the library's default, which is a loopback address.
    #[must_use]
    pub fn greeting_as(self, domain: &str) -> Self {
        Self { our_name: ClientId::Domain(domain.to_owned()), ..self }
    }

    /// Connects and logs in, and sends nothing.
    pub async fn check(&self) -> Result<(), Failure> {
        quit(within(CONNECT_WITHIN, self.connect()).await??).await;
        Ok(())
    }

    pub(crate) async fn send(&self, message: &Message) -> Result<(), Failure> {
        let mut connection = within(CONNECT_WITHIN, self.connect()).await??;
        if let Err(error) =
            within(SEND_WITHIN, connection.send(message.envelope(), &message.formatted())).await?
        {
            let is_refused = error.status().is_some_and(|code| matches!(u16::from(code), 501 | 550..=553));
            return Err(if is_refused { Failure::Refused(error) } else { error.into() });
        }
        quit(connection).await;
        Ok(())
    }

    async fn connect(&self) -> Result<AsyncSmtpConnection, Error> {
        let address = (self.host.as_str(), self.port);
        let wrapper = (self.encryption == Encryption::FromTheStart).then(|| self.tls.clone());
        let mut connection =
            AsyncSmtpConnection::connect_tokio1(address, None, &self.our_name, wrapper, None).await?;
        let is_offered = self.encryption == Encryption::Opportunistic && connection.can_starttls();
        if is_offered || self.encryption == Encryption::Required {
            connection.starttls(self.tls.clone(), &self.our_name).await?;
        }
        if let Some(login) = &self.login {
            connection.auth(DEFAULT_MECHANISMS, login).await?;
        }
        Ok(connection)
    }
}

async fn within<T>(limit: Duration, step: impl Future<Output = T>) -> Result<T, Failure> {
    timeout(limit, step).await.map_err(|_| Failure::Timeout)
}

/// Whatever comes of this, the server has the mail.
async fn quit(mut connection: AsyncSmtpConnection) {
    timeout(QUIT_WITHIN, connection.abort()).await.ok();
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}

/// Unless the URL says otherwise, a password never crosses a network in the clear.
fn encryption(url: &Url) -> Result<Encryption, Invalid> {
    let is_local = host(url) == "localhost" || host(url).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    Ok(match (url.scheme(), url.query()) {
        ("smtps", None) => Encryption::FromTheStart,
        ("smtp", Some("tls=none")) => Encryption::None,
        ("smtp", Some("tls=opportunistic")) => Encryption::Opportunistic,
        ("smtp", Some("tls=required")) => Encryption::Required,
        (_, Some(_)) => {
            let options =
                "only smtp:// takes an option, which is ?tls=required, ?tls=opportunistic or ?tls=none";
            return Err(Invalid::new("", options));
        }
        (_, None) if is_local => Encryption::None,
        (_, None) if url.password().is_some() => Encryption::Required,
        (_, None) => Encryption::Opportunistic,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_leaves_the_machine_only_encrypted_unless_the_url_says_otherwise() {
        for (url, expected) in [
            ("smtp://ana:secret@mail.example.com", Encryption::Required),
            ("smtps://ana:secret@mail.example.com", Encryption::FromTheStart),
            ("smtp://mail.example.com", Encryption::Opportunistic),
            ("smtp://ana:secret@mail.example.com?tls=none", Encryption::None),
            ("smtp://ana:secret@[::1]:1025", Encryption::None),
            ("smtp://localhost?tls=required", Encryption::Required),
        ] {
            assert_eq!(encryption(&url.parse().unwrap()).unwrap(), expected, "{url}");
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_being_quoted() {
        for url in [
            "mail.example.com:25",
            "https://ana:secret@mail.example.com",
            "smtp://ana:secret#1@mail.example.com",
            "smtp://ana:25/secret@mail.example.com",
            "smtp://secret@mail.example.com",
            "smtp://mail.example.com?password=secret",
            "smtp://",
        ] {
            assert!(!Smtp::new(url).err().unwrap().to_string().contains("secret"), "{url}");
        }
    }
}
