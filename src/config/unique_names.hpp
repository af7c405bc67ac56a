#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "base/text.hpp"
#include "config/yaml_value.hpp"

namespace quoin::inline config {

// Refuses a name that the file has used before.
class UniqueNames {
 public:
  explicit UniqueNames(std::string_view kind) : kind_(kind) {}

  std::string claim(std::string name, const YamlValue& where) {
    if (const auto [first, fresh] = first_lines_.emplace(name, where.line()); !fresh) {
      where.fail(fmt::format("duplicate {} {}, first on line {}", kind_, in_quotes(name), first->second));
    }
    return name;
  }

 private:
  std::string_view kind_;
  std::unordered_map<std::string, int> first_lines_;
};

}  // namespace quoin::inline config
