# Named as the real driver is, beside the stand-in for NVML.
add_library(stand_in_cuda SHARED ptx_interpreter.cpp stand_in_cuda.cpp)
set_target_properties(stand_in_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)
