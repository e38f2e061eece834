apiVersion: 1
providers:
  - {name: kpe, type: file, options: {path: /etc/grafana/provisioning/dashboards}}
