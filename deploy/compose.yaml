# Three nodes on one machine. It has not been run. From the project's root:
#   ./crossdock cluster certificates deploy/certs && sudo chown -R 10001 deploy/certs
#   CROSSDOCK_ADMIN_PASSWORD=... docker compose -f deploy/compose.yaml up
x-node: &node
  build: ..
  restart: unless-stopped
  stop_grace_period: 1m

x-settings: &settings
  CROSSDOCK_ADMIN_PASSWORD: ${CROSSDOCK_ADMIN_PASSWORD:?set a password}
  CROSSDOCK_CLUSTER_NODES: node1:7800,node2:7800,node3:7800
  CROSSDOCK_CLUSTER_CERTIFICATES: /certs

services:
  node1:
    <<: *node
    environment: {<<: *settings, CROSSDOCK_KAFKA_ADVERTISED: "localhost:9092"}
    ports: ["1883:1883", "5672:5672", "8080:8080", "9092:9092", "61613:61613", "61616:61616"]
    volumes: ["node1:/data", "./certs:/certs:ro"]
  node2:
    <<: *node
    environment: {<<: *settings, CROSSDOCK_KAFKA_ADVERTISED: "localhost:9102"}
    ports: ["1893:1883", "5682:5672", "8090:8080", "9102:9092", "61623:61613", "61626:61616"]
    volumes: ["node2:/data", "./certs:/certs:ro"]
  node3:
    <<: *node
    environment: {<<: *settings, CROSSDOCK_KAFKA_ADVERTISED: "localhost:9112"}
    ports: ["1903:1883", "5692:5672", "8100:8080", "9112:9092", "61633:61613", "61636:61616"]
    volumes: ["node3:/data", "./certs:/certs:ro"]

volumes:
  node1:
  node2:
  node3:
