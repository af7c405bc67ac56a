find_package(CLI11 REQUIRED)

quoin_library(cli Boost::json)
target_link_libraries(quoin_cli PUBLIC quoin_report)
target_link_libraries(quoin_cli PUBLIC quoin_workload)
target_link_libraries(quoin_cli PUBLIC quoin_agent quoin_kube quoin_server)

add_executable(quoin main.cpp)
target_link_libraries(quoin PRIVATE quoin_cli CLI11::CLI11)
target_compile_definitions(quoin PRIVATE QUOIN_VERSION="${PROJECT_VERSION}")
