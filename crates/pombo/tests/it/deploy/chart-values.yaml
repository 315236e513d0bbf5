# Everything that the chart can do.
secret:
  settings: [previous_encryption_keys]
  files: [ca.pem]
  variables: [aws_access_key_id, aws_secret_access_key]
serviceAccountName: webhooks
config: |
  default_profile = "house"

  [profiles.house]
  extends = "papeador"
  retry = ["1h"]
env:
  POMBO_RETENTION: 7d
ingress: {enabled: true, host: webhooks.example.com, className: traefik, tlsSecretName: webhooks}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
dashboard: {enabled: true}
keda: {enabled: true, authentication: prometheus}
