add_library(stand_in_clock SHARED stand_in_clock.cpp)
set_target_properties(stand_in_clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)
# It is preloaded into programs that have no sanitizer, too.
target_compile_options(stand_in_clock PRIVATE -fno-sanitize=all)
target_link_options(stand_in_clock PRIVATE -fno-sanitize=all)
