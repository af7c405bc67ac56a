#pragma once

namespace quoin::inline model {

// The node label that tells products of one GPU model apart, as H100-PCIE from H100. A gang stays on one.
constexpr const char* kGpuVariantLabel = "gpu-variant";

}  // namespace quoin::inline model
