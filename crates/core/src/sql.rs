//! Lets Postgres carry the types of this crate, each as a simpler type.

/// `carried_as!(Type: Simpler, |value| to_simpler, |simpler| to_result_of_type)`
macro_rules! carried_as {
    ($type:ty: $simpler:ty, |$value:ident| $write:expr, |$stored:ident| $read:expr) => {
        const _: () = {
            use postgres_types::{FromSql, IsNull, ToSql, Type};
            type Error = Box<dyn std::error::Error + Sync + Send>;

            impl ToSql for $type {
                fn to_sql(&self, ty: &Type, out: &mut bytes::BytesMut) -> Result<IsNull, Error> {
                    let $value = self;
                    let simpler: $simpler = $write;
                    simpler.to_sql(ty, out)
                }

                fn accepts(ty: &Type) -> bool {
                    <$simpler as ToSql>::accepts(ty)
                }

                postgres_types::to_sql_checked!();
            }

            impl FromSql<'_> for $type {
                fn from_sql(ty: &Type, raw: &[u8]) -> Result<Self, Error> {
                    let $stored = <$simpler>::from_sql(ty, raw)?;
                    $read
                }

                fn accepts(ty: &Type) -> bool {
                    <$simpler as FromSql>::accepts(ty)
                }
            }
        };
    };
}

/// `carried_as!` for an enum that converts to and from its name.
macro_rules! carried_by_name {
    ($($type:ty),+) => {
        $($crate::sql::carried_as!($type: &str, |value| value.into(), |name| Ok(name.parse()?));)+
    };
}

pub(crate) use {carried_as, carried_by_name};
