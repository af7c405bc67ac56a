#pragma once

#include <optional>
#include <string>

#include "model/explanation.hpp"

namespace quoin::kube::inline status {

// How the engine's explanations are put to a pod.

std::string waiting_message_for(const Explanation& why, Time now);

// The same for any two explanations that differ only by the passing of time.
std::string gist_of(const Explanation& why);

// By more than a minute, and by more than a fifth of the wait.
bool start_has_moved(std::optional<Time> told, std::optional<Time> expected, Time now);

}  // namespace quoin::kube::inline status
