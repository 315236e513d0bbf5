//! A private Postgres and RabbitMQ on loopback.
