//! A mail server whose mail a test can read.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use pombo_devstack::Mailpit;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Answer, Launch, Proxy, eventually, http};

/// Where `scripts/install` puts Mailpit on a machine whose package manager has none.
const INSTALLED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/mailpit/bin");

/// A real Mailpit, which Pombo reaches through [`Self::link`]. The server and its folder go when this is dropped.
pub struct MailServer {
    mailpit: Mailpit,
    link: Proxy,
    _dir: TempDir,
}

/// A mail as its reader's program would decode it.
#[derive(Debug)]
pub struct Mail {
    /// The sender's name and address.
    pub from: [String; 2],
    pub subject: String,
    pub text: String,
    headers: Value,
}

impl MailServer {
    pub const SENDER: &str = "webhooks@platform.example";

    pub async fn start() -> Self {
        Self::with_options(&[]).await
    }

    /// `options` are of Mailpit's command line.
    pub async fn with_options(options: &[&str]) -> Self {
        let dir = TempDir::with_prefix("pombo-mail-").unwrap();
        let options = [options, &["--enable-chaos"]].concat();
        let mailpit = Mailpit::start(dir.path(), INSTALLED.as_ref(), &options).await.unwrap();
        Self { link: Proxy::before(&mailpit.smtp_url()).await, mailpit, _dir: dir }
    }

    /// Has a process send its mail here.
    pub fn configure(&self, launch: Launch) -> Launch {
        launch.env("POMBO_SMTP_URL", self.link.url()).env("POMBO_MAIL_FROM", Self::SENDER)
    }

    /// What stands between Pombo and the server.
    pub fn link(&self) -> &Proxy {
        &self.link
    }

    /// Answers every recipient with this code, or with `None` takes them again.
    pub async fn refuse_with(&self, code: Option<u16>) {
        let trigger = json!({"ErrorCode": code.unwrap_or(451), "Probability": code.map_or(0, |_| 100)});
        let request = http().put(format!("{}/chaos", self.mailpit.api_url()));
        Answer::to(request.json(&json!({"Recipient": trigger}))).await.expect(200);
    }

    /// Oldest first.
    pub async fn mail_to(&self, address: &str) -> Vec<Mail> {
        let list = self.get("messages?limit=500").await;
        let mut mails = Vec::new();
        for listed in list["messages"].as_array().unwrap().iter().rev() {
            if listed["To"][0]["Address"] == address {
                let path = format!("message/{}", string(&listed["ID"]));
                let mail = self.get(&path).await;
                mails.push(Mail {
                    from: ["Name", "Address"].map(|part| string(&mail["From"][part])),
                    subject: string(&mail["Subject"]),
                    text: string(&mail["Text"]).replace("\r\n", "\n"),
                    headers: self.get(&format!("{path}/headers")).await,
                });
            }
        }
        mails
    }

    /// Waits for an address's mail of this number, from 1.
    pub async fn wait_for(&self, address: &str, number: usize) -> Mail {
        let find = async || self.mail_to(address).await.into_iter().nth(number - 1);
        eventually(&format!("mail {number} to {address}"), find).await
    }

    /// How many mails there are, to anyone.
    pub async fn count(&self) -> u64 {
        self.get("messages?limit=1").await["total"].as_u64().unwrap()
    }

    async fn get(&self, path: &str) -> Value {
        Answer::to(http().get(format!("{}/{path}", self.mailpit.api_url()))).await.expect(200)
    }
}

impl Drop for MailServer {
    /// Does not wait for the supervisor, or Mailpit would write to the folder while it is being removed.
    fn drop(&mut self) {
        kill(Pid::from_raw(self.mailpit.pid().cast_signed()), Signal::SIGKILL).ok();
    }
}

impl Mail {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers[name][0].as_str()
    }

    /// The one link in the text.
    #[track_caller]
    pub fn link(&self) -> &str {
        let links = Vec::from_iter(self.text.lines().filter(|line| line.starts_with("http")));
        assert_eq!(links.len(), 1, "{}", self.text);
        links[0]
    }

    #[track_caller]
    pub fn expect(&self, in_subject: &str, in_text: &str) {
        assert!(self.subject.contains(in_subject) && self.text.contains(in_text), "{self:#?}");
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
