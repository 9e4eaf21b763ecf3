# baseline.yaml, tuned by someone who cares: members start together, the probes run every second and know whether a
# member serves, the log is on the volume, the CPU has no limit, and no DNS cache hides a restarted member's address.
apiVersion: v1
kind: Service
metadata:
  name: zookeeper-0
spec:
  selector: { statefulset.kubernetes.io/pod-name: zookeeper-0 }
  publishNotReadyAddresses: true
  ports: [{ name: client, port: 2181 }, { name: peer, port: 2888 }, { name: election, port: 3888 }]
---
apiVersion: v1
kind: Service
metadata:
  name: zookeeper-1
spec:
  selector: { statefulset.kubernetes.io/pod-name: zookeeper-1 }
  publishNotReadyAddresses: true
  ports: [{ name: client, port: 2181 }, { name: peer, port: 2888 }, { name: election, port: 3888 }]
---
apiVersion: v1
kind: Service
metadata:
  name: zookeeper-2
spec:
  selector: { statefulset.kubernetes.io/pod-name: zookeeper-2 }
  publishNotReadyAddresses: true
  ports: [{ name: client, port: 2181 }, { name: peer, port: 2888 }, { name: election, port: 3888 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zookeeper
spec:
  replicas: 3
  serviceName: zookeeper
  podManagementPolicy: Parallel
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
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: *members
      containers:
        - name: zookeeper
          image: zookeeper:3.9.6
          volumeMounts:
            - { name: zookeeper-data, mountPath: /data }
          resources:
            requests: { cpu: 500m, memory: 2Gi }
            limits: { memory: 2Gi }
          startupProbe: { tcpSocket: { port: 2181 }, periodSeconds: 1, failureThreshold: 300 }
          livenessProbe: { tcpSocket: { port: 2181 }, timeoutSeconds: 3, periodSeconds: 15, failureThreshold: 5 }
          readinessProbe:
            exec:
              command: [bash, -c, "{ printf srvr >&3; grep -q Mode: <&3; } 3<>/dev/tcp/127.0.0.1/2181"]
            timeoutSeconds: 3
            periodSeconds: 1
          command:
            - bash
            - -c
            - |
              echo $(( ${HOSTNAME##*-} + 1 )) >/data/myid
              cat >/conf/zoo.cfg <<END
              clientPort=2181
              dataDir=/data
              tickTime=2000
              initLimit=30
              syncLimit=2
              autopurge.purgeInterval=1
              quorumListenOnAllIPs=true
              server.1=zookeeper-0.hadoop:2888:3888
              server.2=zookeeper-1.hadoop:2888:3888
              server.3=zookeeper-2.hadoop:2888:3888
              END
              exec zkServer.sh start-foreground
