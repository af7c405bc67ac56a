levels: [{name: rack, stretch: 2}]
nodes:
  - {names: "gpu[1-3]", gpus: 4, gpu_model: H100, labels: {rack: r1}}
queues:
  - {name: default}
  - {name: vision, guarantee: 4, limit: 8}
