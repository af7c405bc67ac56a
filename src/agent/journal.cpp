#include "agent/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "codec/codec.hpp"

namespace quoin::agent {
namespace {

constexpr Bytes kJournalKept = mebibytes(64);  // Some 150,000 pods.
constexpr Bytes kJournalPage = mebibytes(1);

}  // namespace

bool Journal::append(const PodStatus& pod) const {
  const FileDescriptor file(open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const std::string line = "\n" + to_json(pod) + "\n";  // The line before it may have been cut short.
  if (write(file.get(), line.data(), line.size()) != std::ssize(line)) return false;

  // The oldest part becomes a hole, so that the places that servers have stored stay good.
  if (const Bytes stale = length() - kJournalKept; stale > Bytes())
    fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, stale.count());
  return true;
}

JournalPage Journal::page(std::optional<Bytes> from) const {
  JournalPage page{.length = length()};
  if (!from || *from < Bytes()) return page;

  const Bytes start = std::max(*from, page.length - kJournalKept);
  page.from = *from;
  page.until = std::min(start + kJournalPage, page.length);
  std::string text = read_file(file_, start.count(), kJournalPage.count()).value_or("");
  if (const std::size_t last = text.rfind('\n'); page.until < page.length && last != std::string::npos) {
    text.resize(last + 1);
    page.until = start + Bytes(std::ssize(text));
  }
  for (const std::string_view line : split_list(text, "\n")) {
    try {
      page.pods.push_back(from_json<PodStatus>(line));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a crash or the hole has cut it.
    }
  }
  return page;
}

Bytes Journal::length() const {
  std::error_code absent;
  const std::uintmax_t size = file_size(file_, absent);
  return Bytes(absent ? 0 : static_cast<std::int64_t>(size));
}

}  // namespace quoin::agent
