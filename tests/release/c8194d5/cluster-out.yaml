levels:
  - {name: rack, stretch: 2.6}
nodes:
  - names: "gpu[01-02]"
    gpus: 4
    gpu_model: H100
    gpu_memory: 80Gi
    gpu_watts: {idle: 60, full: 650}
    cpus: 112
    memory: 2Ti
    resources: {storage_mbps: 6000}
    labels: {rack: r1}
    gpu_links: [[0, 1], [2, 3]]
  - names: "old[1-2]"
    gpus: 2
    gpu_model: A100
    gpu_memory: 40Gi
    labels: {rack: r2}
shared_resources:
  - {name: filer_mbps, capacity: 9000, level: rack}
queues:
  - {name: research, guarantee: 8, limit: 12, budget: 5000, weight: 2}
  - {name: vision, parent: research, guarantee: 4, members: [ada, bo], nodes: "gpu[01-02]", gpus_per_user: 8, default_time_limit: 14400, max_time_limit: 172800, min_run_time: 90, when_idle: lend, max_priority: 10, weight: 1}
  - {name: teaching, guarantee: 0, weight: 1}
xids:
  63: gate-gpu
policy:
  gang: off
  topology: off
  coschedule: off
  preemption: off
  health: off
  probe_every: 43200
  usage: reclaim
  topology_wait: 120
  grace: 90
  lend_after: 600
  reclaim_after: 3600
  reserve_after: 21600
  fair_share_window: 1209600
  placer: best-fit
  defragment: on
