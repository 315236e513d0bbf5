//! Management operations and their HTTP form.
