quoin_test(live quoin_agent quoin_api quoin_exec)
add_dependencies(live_test quoin stand_in_nvml)
target_link_libraries(live_test PRIVATE systemd)  # For the stand-in that answers requests for scopes.
