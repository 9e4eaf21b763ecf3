# Three members as they are usually written by hand: what the benchmark compares with, and what migrations start from.
# It keeps that way's habits on purpose: ordered starts, TCP probes, headless names, and the log outside the volume.
# Apply it in the namespace "hadoop", with a default StorageClass and a PriorityClass "hadoop-namenode-high".
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zookeeper
spec:
  replicas: 3
  serviceName: zookeeper
  podManagementPolicy: OrderedReady
  selector: &members
    matchLabels: { app: zookeeper }
  volumeClaimTemplates:
    - metadata: { name: zookeeper-data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }
  template:
    metadata:
      labels: { app: zookeeper }
    spec:
      priorityClassName: hadoop-namenode-high
      terminationGracePeriodSeconds: 30
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: *members
      initContainers:
        - name: write-id
          image: zookeeper:3.9.6
          command: [bash, -c, "echo $(( ${HOSTNAME##*-} + 1 )) >/data/myid"]
          volumeMounts: &data
            - { name: zookeeper-data, mountPath: /data }
      containers:
        - name: zookeeper
          image: zookeeper:3.9.6
          volumeMounts: *data
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { cpu: "1", memory: 2Gi }
          startupProbe:
            {
              tcpSocket: { port: 2181 },
              timeoutSeconds: 3,
              periodSeconds: 10,
              failureThreshold: 30,
              initialDelaySeconds: 10,
            }
          readinessProbe: { tcpSocket: { port: 2181 }, timeoutSeconds: 3, periodSeconds: 10, failureThreshold: 3 }
          livenessProbe: { tcpSocket: { port: 2181 }, timeoutSeconds: 3, periodSeconds: 15, failureThreshold: 5 }
          command:
            - bash
            - -c
            - |
              cat >/conf/zoo.cfg <<END
              clientPort=2181
              dataDir=/data
              dataLogDir=/datalog
              tickTime=2000
              initLimit=10
              syncLimit=2
              autopurge.purgeInterval=1
              autopurge.snapRetainCount=3
              server.1=zookeeper-0.zookeeper.hadoop:2888:3888
              server.2=zookeeper-1.zookeeper.hadoop:2888:3888
              server.3=zookeeper-2.zookeeper.hadoop:2888:3888
              END
              trap 'kill $server; wait $server; exit 0' INT TERM
              for attempt in 1 2 3; do
                zkServer.sh start-foreground &
                server=$!
                wait $server && exit 0
                status=$?
                sleep 5
              done
              exit $status
---
apiVersion: v1
kind: Service
metadata:
  name: zookeeper
spec:
  selector: { app: zookeeper }
  clusterIP: None
  publishNotReadyAddresses: true
  ports:
    - { name: client, port: 2181 }
    - { name: peer, port: 2888 }
    - { name: election, port: 3888 }
---
apiVersion: v1
kind: Service
metadata:
  name: zookeeper-external
spec:
  selector: { app: zookeeper }
  type: NodePort
  ports:
    - { name: client, port: 2181 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zookeeper-pdb
spec:
  selector:
    matchLabels: { app: zookeeper }
  minAvailable: 2
