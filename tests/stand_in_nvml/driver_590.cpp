// What differs between drivers, as 590 has it.
#include "script.hpp"

const std::size_t stand_in::kProcessRecordBytes = 24;

extern "C" {
int nvmlDeviceGetConfComputeMemSizeInfo() { return stand_in::kNotSupported; }
int nvmlDeviceGetRunningProcessDetailList() { return stand_in::kNotSupported; }
}
