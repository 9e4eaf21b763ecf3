# Laid out as Bitnami's chart is: Helm's labels, which are partly ours too, claims of another name with the data in a
# subfolder, a headless Service of another name, and a ClusterIP one under the StatefulSet's, with named target ports.
# Its NetworkPolicy opens the peer ports only to pods with its own labels.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zookeeper
  labels: &labels
    app.kubernetes.io/name: zookeeper
    app.kubernetes.io/instance: zookeeper
    app.kubernetes.io/component: zookeeper
    app.kubernetes.io/managed-by: Helm
spec:
  replicas: 3
  serviceName: zookeeper-headless
  selector:
    matchLabels:
      {
        app.kubernetes.io/name: zookeeper,
        app.kubernetes.io/instance: zookeeper,
        app.kubernetes.io/component: zookeeper,
      }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 1Gi } }
  template:
    metadata:
      labels: *labels
    spec:
      securityContext: { runAsUser: 1001, fsGroup: 1001 }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector: { matchLabels: { app.kubernetes.io/component: zookeeper } }
      containers:
        - name: server
          image: zookeeper:3.8.6
          ports:
            - { name: client, containerPort: 2181 }
            - { name: follower, containerPort: 2888 }
            - { name: election, containerPort: 3888 }
          volumeMounts:
            - { name: data, mountPath: /bitnami/zookeeper }
          readinessProbe:
            exec:
              command: [bash, -c, "{ printf srvr >&3; grep -q Mode: <&3; } 3<>/dev/tcp/127.0.0.1/2181"]
          command:
            - bash
            - -ec
            - |
              mkdir -p /bitnami/zookeeper/data
              echo $(( ${HOSTNAME##*-} + 1 )) >/bitnami/zookeeper/data/myid
              cat >/tmp/zoo.cfg <<END
              # made at start
              clientPort=2181
              dataDir=/bitnami/zookeeper/data
              tickTime=2000
              initLimit=10
              syncLimit=5
              reconfigEnabled=false
              admin.enableServer=false
              quorumListenOnAllIPs=true
              4lw.commands.whitelist=srvr, mntr, ruok
              server.1=zookeeper-0.zookeeper-headless.hadoop.svc.cluster.local:2888:3888;2181
              server.2=zookeeper-1.zookeeper-headless.hadoop.svc.cluster.local:2888:3888;2181
              server.3=zookeeper-2.zookeeper-headless.hadoop.svc.cluster.local:2888:3888;2181
              END
              exec java -Xmx128m -cp "lib/*" org.apache.zookeeper.server.quorum.QuorumPeerMain /tmp/zoo.cfg
---
apiVersion: v1
kind: Service
metadata:
  name: zookeeper-headless
  labels:
    { app.kubernetes.io/name: zookeeper, app.kubernetes.io/instance: zookeeper, app.kubernetes.io/managed-by: Helm }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/instance: zookeeper, app.kubernetes.io/component: zookeeper }
  ports:
    - { name: tcp-client, port: 2181, targetPort: client }
    - { name: tcp-follower, port: 2888, targetPort: follower }
    - { name: tcp-election, port: 3888, targetPort: election }
---
apiVersion: v1
kind: Service
metadata:
  name: zookeeper
  labels:
    { app.kubernetes.io/name: zookeeper, app.kubernetes.io/instance: zookeeper, app.kubernetes.io/managed-by: Helm }
spec:
  selector: { app.kubernetes.io/instance: zookeeper, app.kubernetes.io/component: zookeeper }
  ports:
    - { name: tcp-client, port: 2181, targetPort: client }
    - { name: tcp-follower, port: 2888, targetPort: follower }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zookeeper
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: zookeeper
      app.kubernetes.io/instance: zookeeper
      app.kubernetes.io/component: zookeeper
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: zookeeper
spec:
  podSelector: &members
    matchLabels: { app.kubernetes.io/instance: zookeeper, app.kubernetes.io/component: zookeeper }
  policyTypes: [Ingress, Egress]
  egress: [{}]
  ingress:
    - ports: [{ port: 2181 }]
    - ports: [{ port: 2888 }, { port: 3888 }]
      from: [{ podSelector: *members }]
