# Only watch and record. Set it to false to schedule the pods that name `schedulerName`.
shadow: true
# Evict pods: to preempt, to roll back half a gang, to reclaim idle GPUs and to enforce time limits.
evict: false
# Taint the nodes that are found faulty, so that other schedulers avoid them too.
taint: false

schedulerName: quoin
# The labels of the nodes that Quoin manages, as {pool: research}. Empty: every node.
nodeSelector: {}
# The cluster file's levels, queues and policy: as YAML here, or as text with --set-file cluster=FILE.
cluster: {}
# Where measured use comes from: the URL of each dcgm-exporter, or of a Prometheus that scrapes them.
exporters: []
prometheus: ""
extraArgs: []

# One leads and the rest stand by. Shadow mode always runs one.
replicas: 1

# Build it from packaging/Containerfile, and push it to a registry of your own.
image:
  repository: quoin
  tag: "" # Empty: the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# The volume that shadow mode records on. The claim that the chart makes outlives the release.
record:
  size: 5Gi
  storageClass: "" # Empty: the cluster's default.
  existingClaim: ""

# The dashboard and /metrics. Without a token or a Secret that has the key `token`, one is made up.
port: 7700
token: ""
existingSecret: ""

# Gives Quoin's requests the same priority at the API server as kube-scheduler's.
flowSchema:
  enabled: false
  priorityLevel: workload-high

# Quoin's own pod.
pod:
  resources:
    requests: {cpu: 200m, memory: 256Mi}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
