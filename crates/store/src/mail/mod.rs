//! Mail about endpoints: who gets it, the alerts that wait for them, and whose turn it is.

pub(crate) mod alerts;
mod recipients;
mod sending;

pub use alerts::{Alert, AlertKind};
pub use recipients::{Contact, NewRecipient, Recipient, RecipientStatus};
pub use sending::{MailBacklog, MailClaim};
