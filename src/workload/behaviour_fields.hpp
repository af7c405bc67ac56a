#pragma once

#include <span>
#include <string_view>

#include "config/spelled_field.hpp"
#include "workload/trace.hpp"

namespace quoin::inline workload {

// One column about what a job really does. Its requests are in config/request_fields.hpp.
using BehaviourField = SpelledField<Behaviour>;

constexpr std::string_view kUsesPrefix = "uses.";

// All but uses.NAME, which is a family of fields, and `duration`, which has no default.
std::span<const BehaviourField> behaviour_fields();

}  // namespace quoin::inline workload
