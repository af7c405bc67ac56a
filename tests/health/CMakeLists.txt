quoin_test(health quoin_agent)
target_sources(health_test PRIVATE ../live/live_server.cpp ../live/live_agent.cpp ../live/cuttable_link.cpp)
add_dependencies(health_test quoin stand_in_nvml stand_in_cuda)
