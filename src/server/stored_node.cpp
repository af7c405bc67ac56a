#include "server/stored_node.hpp"

#include "api/messages.hpp"
#include "codec/codec.hpp"

namespace quoin {

// Its id, name and `drained` are columns.
void map_fields(Fields& field, StoredNode& node) {
  field("spec", node.spec);
  field("agent", node.agent);
  field("host", node.host);
  field("incarnation", node.incarnation);
  field("emulated", node.emulated);
  field("present", node.present);
  field("drain_reason", node.drain_reason);
  field("written_off", node.written_off);
}

}  // namespace quoin
