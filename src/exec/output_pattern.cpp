#include "exec/output_pattern.hpp"

#include "base/text.hpp"

namespace quoin::inline exec {

Result<std::string> expand_output_pattern(std::string_view pattern, const OutputNumbers& numbers) {
  std::string path;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '\0') return failure("it holds a NUL byte");
    if (pattern[at] != '%') {
      path += pattern[at];
      continue;
    }
    const std::string_view code = pattern.substr(at++, 2);
    if (code == "%j") {
      path += std::to_string(numbers.job);
    } else if (code == "%a") {
      path += std::to_string(numbers.attempt);
    } else if (code == "%p") {
      path += std::to_string(numbers.pod);
    } else if (code == "%%") {
      path += '%';
    } else {
      return failure("{} means nothing; write %j (job), %p (pod), %a (attempt) or %%", in_quotes(code));
    }
  }
  return path;
}

}  // namespace quoin::inline exec
