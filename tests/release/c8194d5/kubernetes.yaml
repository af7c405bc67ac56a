# What each node and pod has beside the usual. Each pod asks for one GPU, and at most one node suits it.
nodes:
  plain:
    labels: {nvidia.com/gpu.product: NVIDIA-L4, nvidia.com/gpu.memory: "23034", rack: r1}
    annotations: &slow {quoin/resources.storage_mbps: "100"}
  model:
    labels: {cloud.google.com/gke-accelerator: nvidia-tesla-t4, nvidia.com/gpu.memory: "15360", rack: r1}
    annotations: *slow
  memory:
    labels: {nvidia.com/gpu.product: NVIDIA-H200, nvidia.com/gpu.memory: "143771", rack: r2}
    annotations: *slow
  storage:
    labels: {nvidia.com/gpu.memory: "15360", rack: r2}
    annotations: {quoin/resources.storage_mbps: "6000"}
  sick:
    conditions: [{type: GpuProblem, status: "True"}]
pods:
  by-node: {annotations: {quoin/node: "storage"}}
  by-model: {labels: {quoin/gpu-model: T4}}
  by-memory: {labels: {quoin/gpu-memory: 100Gi}}
  by-needs: {annotations: {quoin/needs.storage_mbps: "2000"}}
  all-else:
    labels: {quoin/queue: vision, quoin/user: ada, quoin/name: resnet, quoin/gang: "false", quoin/node: plain}
    annotations:
      quoin/topology: rack
      quoin/preemptible: "no"
      quoin/time-limit: 3h
      quoin/estimate: 90m
      quoin/checkpoint: 10m
      quoin/when-idle: observe
      quoin/retries: "2"
      quoin/requeue: "no"
  pair-0: &pair {labels: {quoin/gang: pair, quoin/gang-size: "2", quoin/node: plain}}
  pair-1: *pair
  half-a-gang: {labels: {quoin/gang: half, quoin/gang-size: "2"}}
  half-a-kueue-group:
    labels: {kueue.x-k8s.io/pod-group-name: kueue}
    annotations: {kueue.x-k8s.io/pod-group-total-count: "2", kueue.x-k8s.io/podset-required-topology: rack}
  half-an-old-group:
    labels: {pod-group.scheduling.sigs.k8s.io/name: old, pod-group.scheduling.sigs.k8s.io/min-available: "2"}
    annotations: {kai.scheduler/topology-required-placement: rack}
  without-its-group: {labels: {scheduling.x-k8s.io/pod-group: missing}}
