//! All of the AMQP.
