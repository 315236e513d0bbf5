//! What can go wrong between Pombo and Postgres or the bucket.

use deadpool_postgres::PoolError;
use pombo_core::Invalid;
use pombo_core::keyring::Unreadable;
use pombo_core::vault::WrongKey;
use tokio_postgres::error::SqlState;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("POMBO_DATABASE_URL: {0}")]
    Url(String),
    #[error("Postgres: {}", describe(.0))]
    Postgres(tokio_postgres::Error),
    #[error("Postgres did not answer in time")]
    Timeout,
    #[error(transparent)]
    WrongKey(#[from] WrongKey),
    #[error("this process cannot use a stored setting: {0}")]
    Unusable(#[from] Invalid),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    /// The bucket is away or slow, or refuses us.
    #[error("the bucket: {0}")]
    Bucket(String),
    #[error("a pack could not be read: {0}")]
    Pack(String),
    /// This build cannot run on this database, however long it waits.
    #[error("{0}")]
    Unsuitable(String),
}

impl Error {
    fn code(&self) -> Option<&SqlState> {
        match self {
            Self::Postgres(error) => error.code(),
            _ => None,
        }
    }

    pub fn is_duplicate(&self) -> bool {
        self.code() == Some(&SqlState::UNIQUE_VIOLATION)
    }

    /// Another writer got in the way, and trying again at once will do.
    pub fn is_lost_race(&self) -> bool {
        self.is_duplicate() || self.is_deadlock()
    }

    pub(crate) fn is_deadlock(&self) -> bool {
        self.code() == Some(&SqlState::T_R_DEADLOCK_DETECTED)
    }

    /// Something in the statement's rows is at fault, so the same rows will always fail and the others would not.
    /// Any other error is no reason to give up on a row.
    pub fn is_permanent(&self) -> bool {
        // Bad data, a broken constraint, a limit on size, a trigger's exception, and a corrupt value.
        const CLASSES: [&str; 4] = ["22", "23", "54", "P0"];
        let blames_a_row =
            |code: &SqlState| CLASSES.contains(&&code.code()[..2]) || *code == SqlState::DATA_CORRUPTED;
        self.code().is_some_and(blames_a_row)
    }

    /// Postgres answers, and takes no writes: it is read-only, its disk is full or failing, or it does not let this
    /// user.
    pub(crate) fn refuses_writes(&self) -> bool {
        const CODES: [SqlState; 4] = [
            SqlState::READ_ONLY_SQL_TRANSACTION,
            SqlState::DISK_FULL,
            SqlState::IO_ERROR,
            SqlState::INSUFFICIENT_PRIVILEGE,
        ];
        self.code().is_some_and(|code| CODES.contains(code))
    }

    /// The user, the password or the database's name is wrong.
    pub fn is_refused_login(&self) -> bool {
        self.code().is_some_and(|code| matches!(&code.code()[..2], "28" | "3D"))
    }

    pub(crate) fn is_lock_timeout(&self) -> bool {
        self.code() == Some(&SqlState::LOCK_NOT_AVAILABLE)
    }

    pub(crate) fn is_statement_timeout(&self) -> bool {
        self.code() == Some(&SqlState::QUERY_CANCELED)
    }

    pub fn is_missing_partition(&self) -> bool {
        let Self::Postgres(error) = self else { return false };
        error.as_db_error().is_some_and(|refusal| {
            *refusal.code() == SqlState::CHECK_VIOLATION && refusal.constraint().is_none()
        })
    }

    /// Postgres is away or overloaded, as opposed to refusing what was asked.
    pub fn is_outage(&self) -> bool {
        match (self, self.code()) {
            (Self::Timeout, _) | (Self::Postgres(_), None) => true,
            (_, code) => code.is_some_and(|code| {
                ["08", "25", "28", "3D", "3F", "40", "53", "55", "57", "58"].contains(&&code.code()[..2])
            }),
        }
    }
}

/// The driver's error is not given as a `source`, from which a report would print what [`describe`] leaves out.
impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Postgres(error)
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => Self::Postgres(error),
            _ => Self::Timeout,
        }
    }
}

/// The cause, without the server's detail line, which can quote a row.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => format!("{} ({})", refusal.message(), refusal.code().code()),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
