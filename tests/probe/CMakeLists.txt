quoin_test(probe quoin_gpu)
add_dependencies(probe_test quoin stand_in_cuda stand_in_nvml)
