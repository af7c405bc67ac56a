#include "agent/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "codec/codec.hpp"
#include "exec/lease.hpp"
#include "exec/process.hpp"

namespace quoin::agent {
namespace {

constexpr Bytes kJournalKept = mebibytes(64);  // Some 150,000 pods.
constexpr Bytes kJournalPage = mebibytes(1);
constexpr Bytes kJournalHead{128};  // Its first line, which is its id, lies within this.

}  // namespace

// The line before it may have been cut short.
bool Journal::append(const PodStatus& pod) const { return !id().empty() && add("\n" + to_json(pod) + "\n"); }

bool Journal::add(const std::string& text) const {
  const FileDescriptor file(open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (write(file.get(), text.data(), text.size()) != std::ssize(text)) return false;

  // The oldest part becomes a hole, so that the places that servers have stored stay good.
  if (const Bytes stale = length() - kJournalKept - kJournalHead; stale > Bytes())
    fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kJournalHead.count(), stale.count());
  return true;
}

std::string Journal::id() const {
  if (length() == Bytes() && !add(fmt::format("begun at {} in {}\n", machine_uptime().count(), this_boot())))
    return "";
  const std::string head = read_file(file_, 0, kJournalHead.count()).value_or("");
  return head.substr(0, head.find('\n', 1));
}

JournalPage Journal::page(std::optional<Bytes> from) const {
  JournalPage page{.id = id(), .length = length()};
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
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is the id, or it was cut.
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
