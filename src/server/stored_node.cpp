#include "server/stored_node.hpp"

#include "api/messages.hpp"
#include "codec/codec.hpp"

namespace quoin {

bool operator==(const Gate& left, const Gate& right) {
  const auto facts = [](const Gate& gate) {
    return std::tie(gate.devices, gate.whole_node, gate.cause, gate.since, gate.evidence, gate.check);
  };
  return facts(left) == facts(right);
}

static void map_fields(Fields& field, Gate& gate) {
  field("devices", gate.devices);
  field("whole_node", gate.whole_node);
  field.one_of("cause", gate.cause, {"xid", "slow", "wrong_answers", "check"});
  field("since", gate.since);
  field("evidence", gate.evidence);
  field("check", gate.check);
}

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
  field("gates", node.gates);
  field("health_heard", node.health_heard);
}

}  // namespace quoin
