//! Events, profiles, templates, filters and the delivery state machine, with no I/O.
