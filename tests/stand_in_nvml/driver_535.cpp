// What differs between drivers, as 535.54 has it.
#include "script.hpp"

const std::size_t stand_in::kProcessRecordBytes = 32;

extern "C" int nvmlDeviceGetConfComputeMemSizeInfo() { return stand_in::kNotSupported; }
