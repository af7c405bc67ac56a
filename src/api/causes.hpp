#pragma once

#include <optional>
#include <string>

#include "model/explanation.hpp"

namespace quoin::inline api {

// A cause as JSON: an object with its `kind` and its facts. Clients only pass it on, so it is kept as text.
struct CauseJson {
  std::string text = "null";
};

CauseJson json_of(const std::optional<Cause>& cause);

}  // namespace quoin::inline api
