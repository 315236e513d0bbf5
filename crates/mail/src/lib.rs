//! Tells customers by mail how their endpoints are doing.
//!
//! A *recipient* is an address that one of a tenant's endpoints has named. One that a customer typed is sent a
//! *confirmation*, once, and nothing else until it follows the link. When an endpoint begins to fail, recovers or is
//! disabled, the worker that records this also raises an *alert* for each of its confirmed recipients, in the same
//! commit. Workers never speak to the mail server.
//!
//! The [`Mailer`] runs beside the API. It leases a recipient whose mail is due, writes one mail of all that waits for
//! them, and clears that once the server has taken it. So mail is sent at least once, and a crash can repeat one.

mod address;
mod compose;
mod digest;
mod mailer;
mod smtp;
mod words;

pub use address::canonical_address;
pub use compose::{Letterhead, Sender};
pub use mailer::Mailer;
pub use smtp::Smtp;
