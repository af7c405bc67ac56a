#include <algorithm>

#include "base/format.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "config/cluster_sections.hpp"

namespace quoin::inline config {

std::map<int, XidAction> read_xids(const YamlValue& section) {
  std::map<int, XidAction> actions;
  for (const YamlValue& value : section.entries()) {
    const Result<int> xid = parse_integer(value.key(), 1, 9999);
    if (!xid) value.fail(xid.error());
    const auto* name = std::ranges::find(kXidActionNames, value.text());
    if (name == kXidActionNames.end()) {
      value.fail(fmt::format("{} is none of ignore, application, suspect, gate-gpu and gate-node",
                             in_quotes(value.text())));
    }
    actions[*xid] = static_cast<XidAction>(name - kXidActionNames.begin());
  }
  return actions;
}

}  // namespace quoin::inline config
