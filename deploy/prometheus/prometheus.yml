rule_files: [alerts.yml]

scrape_configs:
  - job_name: doorbuster
    scrape_interval: 5s
    authorization:
      credentials: the-viewer-key # Put your viewer key here, or use credentials_file.
    static_configs:
      - targets: ["127.0.0.1:8081"] # List the admin listener of each door, worker and shop.
