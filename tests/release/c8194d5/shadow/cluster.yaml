levels:
  - {name: rack, stretch: 1}
nodes:
  - names: memory
    gpus: 8
    gpu_model: H200
    gpu_memory: 143771Mi
    cpus: 64
    memory: 512Gi
    labels: {rack: r2}
  - names: model
    gpus: 8
    gpu_model: T4
    gpu_memory: 15Gi
    cpus: 64
    memory: 512Gi
    labels: {rack: r1}
  - names: plain
    gpus: 8
    gpu_model: L4
    gpu_memory: 23034Mi
    cpus: 64
    memory: 512Gi
    labels: {rack: r1}
  - names: sick
    gpus: 8
    cpus: 64
    memory: 512Gi
  - names: storage
    gpus: 8
    gpu_memory: 15Gi
    cpus: 64
    memory: 512Gi
    labels: {rack: r2}
