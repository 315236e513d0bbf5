global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: pombo
    # Docker's DNS answers a service's name with the address of each of its replicas.
    dns_sd_configs:
      - names: [ingest, api, worker]
        type: A
        port: 9464
        refresh_interval: 10s
