//! All of the SQL.
