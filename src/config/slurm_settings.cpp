#include "config/slurm_settings.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/hostlist.hpp"
#include "base/text.hpp"

namespace quoin::inline config {
namespace {

constexpr std::size_t kMostNamesInSlurmFile = 4 * kMaxHostlistNames;

// scontrol writes no comments, but the kernel's version after OS= has a '#'.
std::string_view without_slurm_comment(std::string_view line) {
  const std::string_view before = line.substr(0, line.find('#'));
  return before.find(" OS=") == std::string_view::npos ? before : line;
}

void read_slurm_words(std::string_view text, SlurmLine& line) {
  for (const std::string_view word : split_list(text, " \t")) {
    const std::size_t equals = word.find('=');
    std::string key = lowercase(word.substr(0, equals));
    if (line.first_key.empty()) line.first_key = key;
    // These run on with spaces, and may quote other keys.
    if (key == "reason" || key == "comment" || key == "extra") return;
    if (equals == std::string_view::npos) continue;
    std::string value(word.substr(equals + 1));
    std::erase(value, '"');
    line.values.emplace(std::move(key), std::move(value));
  }
}

}  // namespace

std::optional<std::string_view> SlurmLine::find(std::string_view key) const {
  const auto entry = values.find(key);
  if (entry == values.end() || entry->second.empty() || entry->second == "(null)") return std::nullopt;
  return entry->second;
}

std::vector<SlurmLine> read_slurm_lines(std::string_view text) {
  std::vector<SlurmLine> lines;
  std::string joined;
  for (std::int64_t number = 1, first = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    if (joined.empty()) first = number;
    const std::string_view content = without_slurm_comment(line);
    const bool goes_on = trim(content).ends_with('\\');
    joined += goes_on ? content.substr(0, content.rfind('\\')) : content;
    if (goes_on && !text.empty()) continue;
    if (!trim(joined).empty()) read_slurm_words(joined, lines.emplace_back(SlurmLine{.number = first}));
    joined.clear();
  }
  return lines;
}

std::vector<std::string> HostlistBudget::expand(std::string_view hostlist, std::int64_t line) {
  Result<std::vector<std::string>> names = expand_hostlist(hostlist);
  if (!names) throw InputError(file_, line, names.error());
  spend(names->size(), line);
  return *std::move(names);
}

void HostlistBudget::spend(std::size_t names, std::int64_t line) {
  spent_ += names;
  if (spent_ <= kMostNamesInSlurmFile) return;
  throw InputError(
      file_, line,
      fmt::format("the file's lists may have at most {} in all", plural(kMostNamesInSlurmFile, "name")));
}

}  // namespace quoin::inline config
