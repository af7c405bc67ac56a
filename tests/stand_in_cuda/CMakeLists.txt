# Named as the real driver is, beside the stand-in for NVML.
add_library(stand_in_cuda SHARED ptx_interpreter.cpp stand_in_cuda.cpp tensor_core.cpp)
target_compile_options(stand_in_cuda PRIVATE -O2)  # Probes spend their time in here.
set_target_properties(stand_in_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)
