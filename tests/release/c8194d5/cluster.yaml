# Every key, and none at its default, so that a key that is ignored shows.
levels:
  - {name: rack, stretch: 2.6}
nodes:
  - names: gpu[01-02]
    gpus: 4
    gpu_model: H100
    gpu_memory: 80Gi
    gpu_watts: {idle: 60, full: 650}
    cpus: 112
    memory: 2Ti
    resources: {storage_mbps: 6000}
    labels: {rack: r1}
    gpu_links: [[0, 1], [2, 3]]
  - {names: [old1, old2], gpus: 2, gpu_model: A100, gpu_memory: 40G, labels: {rack: r2}}
shared_resources:
  - {name: filer_mbps, capacity: 9000, level: rack}
queues:
  - {name: research, guarantee: 8, limit: 12, weight: 2, budget: 5000}
  - name: vision
    parent: research
    guarantee: 4
    members: [ada, bo]
    nodes: ["gpu[01-02]"]
    gpus_per_user: 8
    default_time_limit: 4h
    max_time_limit: 2-00:00:00
    min_run_time: 90
    when_idle: lend
    max_priority: 10
  - {name: teaching}
xids: {63: gate-gpu}
policy:
  gang: off
  topology: off
  coschedule: off
  preemption: off
  health: off
  probe_every: 12h
  usage: reclaim
  placer: best-fit
  defragment: on
  topology_wait: 2m
  reserve_after: 6h
  fair_share_window: 14d
  grace: 90s
  lend_after: 10m
  reclaim_after: 1h
