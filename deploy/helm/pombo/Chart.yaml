apiVersion: v2
name: pombo
description: A self-hosted webhook sender. Bring your own Postgres and RabbitMQ.
type: application
version: 0.2.0-dev
appVersion: 0.2.0-dev
# For the `sleep` action in `preStop`.
kubeVersion: ">=1.30.0-0"
