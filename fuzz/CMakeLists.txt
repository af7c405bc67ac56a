# An ordinary build only compiles the harnesses, so that they keep up with the code.
add_library(quoin_harnesses OBJECT readers.cpp)
target_link_libraries(quoin_harnesses PUBLIC quoin_workload)

if(QUOIN_FUZZ)
  add_executable(quoin_fuzz)
  target_link_libraries(quoin_fuzz PRIVATE quoin_harnesses)
  target_link_options(quoin_fuzz PRIVATE -fsanitize=fuzzer)
endif()
