image:
  # Build deploy/Dockerfile, and push it to a registry of yours.
  repository: pombo
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret that you make, with the keys database_url, amqp_url, encryption_key and admin_key.
secret:
  name: pombo
  # More of its keys that are settings, such as previous_encryption_keys, egress_proxy or smtp_url.
  settings: []
  # More of its keys to put in /etc/pombo/secrets/, such as a CA certificate that a URL names.
  files: []
  # More of its keys to give every role as variables, in upper case, such as aws_secret_access_key.
  variables: []

# A ServiceAccount that you make, such as one that your cloud gives access to a bucket.
serviceAccountName: ""

# The TOML file: settings, profiles and sources. A change restarts the pods.
config: ""

# More variables for every role, by name.
env: {}

ingest:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}

api:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

worker:
  # Not used when KEDA is enabled.
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}

# Longer than any profile's timeout can be. A pod ends as soon as it has finished.
terminationGracePeriodSeconds: 150

# For each role.
disruptionBudget:
  maxUnavailable: 1

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}

# Sends publishing to ingest and the rest to the API, and sets POMBO_PUBLIC_URL to https://<host>.
# Give the ingress controller's network as POMBO_TRUSTED_PROXIES in `env`.
ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecretName: ""
  # Beside, or in place of, the two that let bodies of 16 MiB through an nginx controller.
  annotations: {}

# The next two need the Prometheus Operator. `labels` are those by which your Prometheus selects them.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}

# The rules cover every installation that one Prometheus scrapes, so enable them in only one.
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's sidecar to find.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# Scales the workers on the deliveries that are due, less those that are stalled at a failing endpoint.
keda:
  enabled: false
  prometheusUrl: http://prometheus-operated.monitoring:9090
  # A template. Its labels are those that the ServiceMonitor gives.
  query: >-
    max(pombo_deliveries_waiting{state="due",
    namespace="{{ .Release.Namespace }}", service="{{ include "pombo.name" . }}-metrics"}
    - ignoring (state) pombo_deliveries_stalled)
  duePerWorker: 2000
  minReplicas: 2
  maxReplicas: 10
  # The name of a TriggerAuthentication, and its `authModes`, if Prometheus asks for credentials.
  authentication: ""
  authModes: bearer
