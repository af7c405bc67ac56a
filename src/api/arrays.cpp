#include "api/arrays.hpp"

#include "base/parse.hpp"
#include "base/text.hpp"
#include "codec/codec.hpp"

namespace quoin::inline api {
namespace {

constexpr int kHighestArrayIndex = 1'000'000'000;

// Takes the mark and the number after it off the end of the text.
Result<int> take_suffix(std::string_view& text, char mark, int least, int if_absent) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return if_absent;
  const std::string_view number = text.substr(at + 1);
  text = text.substr(0, at);
  return parse_integer(number, least, kHighestArrayIndex);
}

}  // namespace

Result<ArrayIndices> parse_array_indices(std::string_view text) {
  std::string_view rest = text;
  const Result<int> limit = take_suffix(rest, '%', 1, 0);
  const Result<int> step = take_suffix(rest, ':', 1, 1);
  const Result<int> last = take_suffix(rest, '-', 0, -1);
  const Result<int> first = parse_integer(rest, 0, kHighestArrayIndex);
  if (!limit || !step || !last || !first || *last < *first)
    return failure("{} is not FIRST-LAST[:STEP][%LIMIT], as 0-99 or 10-100:10%4", in_quotes(text));
  const int count = (*last - *first) / *step + 1;
  if (count > kMostArrayTasks)
    return failure("{} makes {} tasks, and an array may have {}", in_quotes(text), count, kMostArrayTasks);
  return ArrayIndices{.first = *first, .step = *step, .count = count, .limit = *limit};
}

void map_fields(Fields& field, ArrayView& array) {
  QUOIN_FIELDS(field, array, id, size, running, waiting, held, unfinished, exit_status);
}

}  // namespace quoin::inline api
