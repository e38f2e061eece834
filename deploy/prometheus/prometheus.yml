global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # One job a feed, with a name that starts with "kpe". The alerts and the dashboard tell feeds apart by it.
  - job_name: kpe
    static_configs:
      - targets: ["worker:6066"]

  # A mirror's job has a name that starts with "mirror".
  - job_name: mirror
    static_configs:
      - targets: ["mirror:6067"]
