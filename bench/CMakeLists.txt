file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(quoin_bench EXCLUDE_FROM_ALL ${sources})
target_include_directories(quoin_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(quoin_bench PRIVATE quoin_test_support quoin_report quoin_workload quoin_server)
