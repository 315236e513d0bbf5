apiVersion: v2
name: pombo
description: A self-hosted webhook sender. Bring your own Postgres and RabbitMQ.
type: application
version: 0.1.0
appVersion: 0.1.0
# For the `sleep` action in `preStop`.
kubeVersion: ">=1.30.0-0"
