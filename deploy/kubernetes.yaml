# Three nodes. It has not been run. Build the image from the Dockerfile, and first make the secrets:
#   crossdock cluster certificates certs
#   kubectl create secret generic crossdock-cluster --from-file=certs
#   kubectl create secret generic crossdock-admin --from-literal=password=...
apiVersion: v1
kind: Service
metadata: {name: crossdock-nodes}
spec:
  clusterIP: None
  # No node is ready before it has found the others.
  publishNotReadyAddresses: true
  selector: {app: crossdock}
  ports: [{name: link, port: 7800}]
---
apiVersion: v1
kind: Service
metadata: {name: crossdock}
spec:
  selector: {app: crossdock}
  ports:
    - {name: mqtt, port: 1883}
    - {name: amqp, port: 5672}
    - {name: http, port: 8080}
    - {name: kafka, port: 9092}
    - {name: stomp, port: 61613}
    - {name: openwire, port: 61616}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: crossdock}
spec:
  serviceName: crossdock-nodes
  replicas: 3
  podManagementPolicy: Parallel
  # A ready node may still be catching up with its shards, so an update waits before it restarts the next.
  minReadySeconds: 60
  selector: {matchLabels: {app: crossdock}}
  template:
    metadata: {labels: {app: crossdock}}
    spec:
      # They would add variables such as CROSSDOCK_PORT, which are no settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: crossdock}}}
      containers:
        - name: crossdock
          image: crossdock
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: CROSSDOCK_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: crossdock-admin, key: password}}}
            - name: CROSSDOCK_CLUSTER_NODES
              value: crossdock-0.crossdock-nodes:7800,crossdock-1.crossdock-nodes:7800,crossdock-2.crossdock-nodes:7800
            - {name: CROSSDOCK_CLUSTER_ADDRESS, value: "$(POD).crossdock-nodes:7800"}
            - {name: CROSSDOCK_CLUSTER_BIND, value: 0.0.0.0}
            - {name: CROSSDOCK_CLUSTER_CERTIFICATES, value: /certs}
            - {name: CROSSDOCK_KAFKA_ADVERTISED, value: "$(POD).crossdock-nodes.$(NAMESPACE).svc"}
          resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 2Gi}}
          startupProbe: {httpGet: {path: /health/live, port: 8080}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /health/live, port: 8080}, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /health/ready, port: 8080}, periodSeconds: 2}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: certs, mountPath: /certs, readOnly: true}
      volumes:
        - {name: certs, secret: {secretName: crossdock-cluster, defaultMode: 0440}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: crossdock}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: crossdock}}
---
# Only the nodes reach the cluster's ports. They also require a node's certificate.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: crossdock}
spec:
  podSelector: {matchLabels: {app: crossdock}}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {matchLabels: {app: crossdock}}}]
      ports: [{port: 7800}, {port: 7801}, {port: 7802}]
    - ports: [{port: 1883}, {port: 5672}, {port: 8080}, {port: 9092}, {port: 61613}, {port: 61616}]
