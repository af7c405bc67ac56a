#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "workload/trace.hpp"

namespace quoin::inline workload {

// One column about what a job really does. Its requests are in config/request_fields.hpp.
struct BehaviourField {
  std::string_view name;
  Result<void> (*set)(Behaviour& behaviour, std::string_view text);
  std::string (*get)(const Behaviour& behaviour);  // As `set` reads it. Empty at its default.
};

constexpr std::string_view kUsesPrefix = "uses.";

// All but uses.NAME, which is a family of fields, and `duration`, which has no default.
std::span<const BehaviourField> behaviour_fields();

}  // namespace quoin::inline workload
