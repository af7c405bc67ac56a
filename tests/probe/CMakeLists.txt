quoin_test(probe quoin_gpu)
add_dependencies(probe_test quoin stand_in_cuda stand_in_nvml)

quoin_conda_prefix(cuda_prefix cuda)
if(cuda_prefix)
  file(GLOB cuda_headers ${cuda_prefix}/targets/*/include)
  target_include_directories(probe_test SYSTEM PRIVATE ${cuda_headers})
  target_compile_definitions(probe_test PRIVATE QUOIN_PTXAS="${cuda_prefix}/bin/ptxas")
endif()
