# yaml-language-server: $schema=../../docs/stack.schema.json
# OpenShift, in a project that exists, with nothing cluster-wide created. It has not run there.
config:
  zookeeper:namespace: hadoop
  zookeeper:createNamespace: false
  zookeeper:runAsUser: auto # The project's range decides.
  zookeeper:priorityClass: { name: openshift-user-critical, create: false }
  zookeeper:resources:
    limits: { cpu: 2, memory: 2Gi } # A project's quota usually demands both.
  zookeeper:external: false
  zookeeper:backup:
    schedule: "0 */6 * * *"
  # The alerts need monitoring for user-defined projects, which an administrator turns on, and the role monitoring-edit.
  zookeeper:metrics:
    podMonitor: true
    prometheusRule: true
    # runbookUrl: https://example.com/zookeeper/docs/runbook.md
