find_package(CURL REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(yaml-cpp REQUIRED)

quoin_library(kube quoin_api quoin_config quoin_core quoin_gpu quoin_net quoin_workload)
target_link_libraries(quoin_kube PRIVATE quoin_exec quoin_server CURL::libcurl OpenSSL::Crypto PkgConfig::zstd
                      $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
