#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_set>

#include "report/comparison.hpp"

namespace quoin::inline report::inline html {

// Every name on the page passes through here, to be cut short or hidden. The comparison must outlive it.
class PageNames {
 public:
  PageNames(const Comparison& comparison, bool anonymize);

  // Hidden, it is "user 1" for the first user asked about, and so on.
  std::string name(std::string_view kind, std::string_view name);
  // Hidden, it loses every known name, and all that is quoted or looks like a path or a hostlist.
  [[nodiscard]] std::string note(std::string_view text) const;

 private:
  [[nodiscard]] std::size_t secret_length(std::string_view text, std::size_t from) const;

  bool anonymize_;
  std::unordered_set<std::string_view> secrets_;
  std::map<std::string, std::map<std::string, std::size_t>> numbers_;  // By kind, then name.
};

}  // namespace quoin::inline report::inline html
