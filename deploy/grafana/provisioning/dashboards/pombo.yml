apiVersion: 1
providers:
  - name: Pombo
    type: file
    options:
      path: /etc/grafana/dashboards
