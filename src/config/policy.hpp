#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "model/settings.hpp"

namespace quoin::inline config {

// Sets one key under `policy`.
Result<void> set_setting(Settings& settings, std::string_view key, std::string_view value);

// The keys that are not at their defaults, with values that set_setting reads.
std::vector<std::pair<std::string, std::string>> settings_to_fields(const Settings& settings);

// Applies each KEY=VALUE given to --set. Throws InputError.
void apply_assignments(Settings& settings, const std::vector<std::string>& assignments);

// The site's settings, with those that define the preset laid over them.
Result<Settings> with_preset(Settings settings, std::string_view preset);

std::vector<std::string_view> preset_names();

}  // namespace quoin::inline config
