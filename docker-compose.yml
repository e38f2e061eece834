# kpe on one machine. Every port is on loopback, at the address that the `kpe` command expects.
name: kpe

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,STACK://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,STACK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,STACK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"  # kpe makes its own, with compaction where it is needed
    healthcheck:
      test: ["CMD", "/opt/kafka/bin/kafka-broker-api-versions.sh", "--bootstrap-server", "kafka:19092"]
      interval: 15s
      timeout: 15s
      start_period: 60s

  redis:
    image: redis:8.10.2
    restart: unless-stopped
    command: ["redis-server", "--appendonly", "yes", "--save", "", "--maxmemory-policy", "noeviction"]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 60s

  worker:  # Its health check is in the Dockerfile.
    build: &kpe {context: ., dockerfile: deploy/Dockerfile}
    restart: unless-stopped
    stop_grace_period: 60s
    ports: ["127.0.0.1:6066:6066"]
    environment:
      KPE_KAFKA: kafka:19092
      KPE_REDIS: redis://redis:6379/0
      KPE_HTTP_TOKEN:  # From your shell or .env. Without it, only /metrics, /healthz and /readyz are served.
      KPE_EDITORS:  # NAME:TOKEN,... Without it, nobody can give an order from the page.
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}

  mirror:
    build: *kpe
    command: ["mirror"]
    restart: unless-stopped
    volumes: ["mirror:/data"]
    environment:
      KPE_KAFKA: kafka:19092
      KPE_DATABASE_URL: ${KPE_DATABASE_URL:-sqlite:////data/kpe.db}
      KPE_METRICS: 0.0.0.0:6067
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck:
      test: ["CMD", "python", "-c", "import socket; socket.create_connection(('127.0.0.1', 6067), 5)"]
      interval: 10s
      start_period: 60s

  poll:  # Put your feeds' addresses in KPE_FEEDS, and start with `--profile poll`.
    profiles: [poll]
    build: *kpe
    command: ["poll"]
    restart: unless-stopped
    stop_grace_period: 60s
    environment:
      KPE_KAFKA: kafka:19092
      KPE_FEEDS:
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck: {disable: true}  # It has no port.

  prometheus:
    image: prom/prometheus:v3.16.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: ["CMD", "wget", "-q", "-Y", "off", "--spider", "http://127.0.0.1:9090/-/ready"]  # Never by a proxy.
      interval: 10s
      start_period: 120s

  grafana:
    image: grafana/grafana:13.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./deploy/grafana:/etc/grafana/provisioning:ro", "grafana:/var/lib/grafana"]
    environment:  # To look at, with no account and so no default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      NO_PROXY: prometheus
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/kpe.json
    depends_on: [prometheus]
    healthcheck:
      test: ["CMD", "wget", "-q", "-Y", "off", "--spider", "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 300s  # Its first start migrates its database.

volumes:
  kafka:
  redis:
  mirror:
  prometheus:
  grafana:
