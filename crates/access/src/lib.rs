//! What every HTTP route shares: who is calling, what they may do, and how a refusal is written.

mod authenticate;
mod body;
mod code;
pub mod extract;
mod limit;
mod principal;
mod problem;

pub use authenticate::{Authenticator, Caller, TENANT_RATE, Token};
pub use body::{BodyBudget, Reservation};
pub use code::Code;
pub use limit::RateLimit;
pub use principal::{Credential, Need, Principal, Role};
pub use problem::Problem;
