//! Checks a webhook's signature as its receiver would, and explains a failure.

mod finding;
mod mistakes;

use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderMap;
use pombo_core::profile::{Profile, Profiles};
use pombo_core::{Invalid, Json, Time};
use pombo_signature::{Key, Scheme, VerifyError};
use serde::Serialize;

pub use finding::{Cause, Finding};

pub struct Verifier {
    secret: String,
    /// The profile to expect, or `None` to go by the request's headers.
    profile: Option<Arc<Profile>>,
    profiles: Profiles,
}

#[derive(Clone, Copy)]
pub struct Webhook<'a> {
    pub headers: &'a HeaderMap,
    pub body: &'a [u8],
    pub received_at: Time,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub verified: bool,
    pub profile: Option<String>,
    /// The event's id, if the request has one.
    pub id: Option<String>,
    /// All that is wrong with the signature.
    pub findings: Vec<Finding>,
}

impl Verifier {
    pub fn new(secret: &str, profile: Option<&str>, profiles: &Profiles) -> Result<Self, Invalid> {
        let profile = profile.map(|name| profiles.get(name.trim()).cloned()).transpose()?;
        if let Some(unsigned) = profile.as_ref().filter(|profile| profile.scheme() == Scheme::Unsigned) {
            let message = format!("`{}` signs nothing, so there is no signature to check", unsigned.name);
            return Err(Invalid::new("profile", message));
        }
        Ok(Self { secret: secret.to_owned(), profile, profiles: profiles.clone() })
    }

    pub fn check(&self, webhook: Webhook<'_>) -> Verdict {
        let Some(profile) = self.profile_of(webhook) else {
            let mut names: Vec<_> =
                self.profiles.iter().map(|each| &*each.definition.signature.header).collect();
            names.retain(|name| !name.is_empty());
            names.sort_unstable();
            names.dedup();
            let explanation = format!("The request has no signature header: none of {}.", names.join(", "));
            let findings = vec![Cause::MissingHeader.because(explanation)];
            return Verdict { verified: false, profile: None, id: None, findings };
        };
        let mut findings = self.findings(profile, webhook);
        if let Some(expected) = self.profile.as_ref().filter(|expected| expected.name != profile.name) {
            let [wanted, found] = [expected, profile].map(|each| &each.definition.signature.header);
            let explanation = format!(
                "The profile {} signs in {wanted}, but the request has {found}, as in the profile {}.",
                expected.name, profile.name
            );
            findings.insert(0, Cause::WrongProfile.because(explanation));
        }
        let id = webhook.event_id(profile);
        let profile = Some(profile.name.clone());
        Verdict { verified: findings.is_empty(), profile, id, findings }
    }

    /// The expected profile if the request has its header. Several others can share a header, and then the form of
    /// its value decides, or else `standard` goes before those that sign as it does.
    fn profile_of(&self, webhook: Webhook<'_>) -> Option<&Arc<Profile>> {
        let fits = |profile: &&Arc<Profile>| webhook.header(&profile.definition.signature.header).is_some();
        let is_malformed = |profile: &&Arc<Profile>| {
            let verdict = profile.key(&self.secret).map(|key| webhook.verify(profile, &key));
            matches!(verdict, Err(_) | Ok(Err(VerifyError::NoSignature(_))))
        };
        let rank = |profile: &&Arc<Profile>| (is_malformed(profile), profile.name != "standard");
        self.profile.iter().find(fits).or_else(|| self.profiles.iter().filter(fits).min_by_key(rank))
    }

    /// Undoes the usual mistakes, of the secret and of the body, until the signature matches.
    fn findings(&self, profile: &Profile, webhook: Webhook<'_>) -> Vec<Finding> {
        let keys = mistakes::keys(profile.scheme(), &self.secret);
        let mut failure = None;
        for (body, body_mistakes) in mistakes::bodies(webhook.body) {
            for (key, key_mistake) in &keys {
                let mistakes = key_mistake.iter().chain(&body_mistakes).cloned();
                match (Webhook { body: &body, ..webhook }).verify(profile, key) {
                    Ok(()) => return mistakes.collect(),
                    Err(error @ VerifyError::Stale(_)) => {
                        return mistakes.chain([explain(profile, &error)]).collect();
                    }
                    Err(error) => failure = failure.or(Some(error)),
                }
            }
        }
        vec![match profile.key(&self.secret) {
            Ok(_) => explain(profile, &failure.unwrap_or(VerifyError::Mismatch)),
            Err(error) => Cause::WrongSecret.because(format_args!("The secret {}.", error.message)),
        }]
    }
}

fn explain(profile: &Profile, error: &VerifyError) -> Finding {
    let signature = &profile.definition.signature;
    match error {
        VerifyError::Mismatch => Cause::WrongSecret.because(
            "No usual slip explains the mismatch. Most likely the secret is another endpoint's, or has been rotated. \
             If not, the body is no longer the bytes that arrived: parsing it and writing it again can reorder keys \
             and respell numbers.",
        ),
        VerifyError::Stale(seconds) => Cause::StaleTimestamp.because(format_args!(
            "The signature matches, but its timestamp is {} from the time of receipt, and the profile allows {}. \
             Either the request is an old one, or a clock is wrong.",
            humantime::format_duration(Duration::from_secs(*seconds)),
            humantime::format_duration(signature.tolerance),
        )),
        VerifyError::NoSignature(form) => Cause::MalformedHeader.because(format_args!(
            "The header {} holds no signature of the form {form} for this kind of secret.",
            signature.header
        )),
        VerifyError::Unsigned => Cause::WrongProfile.because("The profile signs nothing."),
        VerifyError::NoId => Cause::MissingHeader.because(format_args!(
            "The signature covers the header {}, which is missing.",
            signature.id_header.as_deref().unwrap_or_default()
        )),
        VerifyError::NoTimestamp => Cause::MalformedHeader
            .because("The signature covers a timestamp in Unix seconds, and the headers hold none."),
    }
}

impl Webhook<'_> {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn verify(&self, profile: &Profile, key: &Key) -> Result<(), VerifyError> {
        profile.definition.signature.verify(key, self.headers, self.body, self.received_at).map(drop)
    }

    fn event_id(&self, profile: &Profile) -> Option<String> {
        let own =
            profile.definition.headers.iter().filter(|(_, value)| *value == "{{id}}").map(|(name, _)| name);
        let in_header = own.chain(&profile.definition.signature.id_header).find_map(|name| self.header(name));
        let in_body = || Some(Json::parse(self.body).ok()?.node().child("id")?.text()?.into_owned());
        in_header.map(str::to_owned).or_else(in_body)
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.verified { "verified the signature" } else { "refused the signature" })?;
        if let Some(id) = &self.id {
            write!(f, " of {id}")?;
        }
        if let Some(profile) = &self.profile {
            write!(f, ", in the profile {profile}")?;
        }
        for finding in &self.findings {
            write!(f, "\n  - {}", finding.explanation)?;
        }
        Ok(())
    }
}
