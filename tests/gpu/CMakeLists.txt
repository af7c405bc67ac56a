quoin_test(gpu quoin_gpu)
add_dependencies(gpu_test stand_in_nvml stand_in_nvml_535)

quoin_conda_prefix(nvml_prefix nvml)
if(nvml_prefix)
  file(GLOB nvml_headers ${nvml_prefix}/targets/*/include)
  target_include_directories(gpu_test SYSTEM PRIVATE ${nvml_headers})
endif()
set_source_files_properties(nvml_abi_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
