#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/summaries.hpp"

// How the engine's explanations are put to a pod.
namespace quoin {

// An autoscaler buys nodes for a pod that is said to be Unschedulable, which is no use under a quota.
bool more_nodes_would_help(const Explanation& why);

std::string waiting_message_for(const Explanation& why, Time now);

// The message without its spans and times, which change while nothing happens.
std::string gist_of_message(std::string_view message);

// By more than a minute, and by more than a fifth of the wait.
bool start_has_moved(std::optional<Time> told, std::optional<Time> expected, Time now);

}  // namespace quoin
