# Named as the real library is, in a folder of its own for LD_LIBRARY_PATH.
add_library(stand_in_nvml SHARED script.cpp sensors.cpp stand_in_nvml.cpp)
set_target_properties(stand_in_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)
