#include "api/health_protocol.hpp"

#include "codec/codec.hpp"

namespace quoin {

void map_fields(Fields& field, ProbeOrder& order) {
  field("node", order.node);
  field("device", order.device);
  field("asked", order.asked);
}

void map_fields(Fields& field, HealthNote& note) {
  field("number", note.number);
  field("time", note.time);
  field("node", note.node);
  field.one_of("kind", note.kind, {"xid", "check-failed", "check-cleared", "probe-ended"});
  field("device", note.device);
  field("xid", note.xid);
  field("check", note.finding.check);
  field("devices", note.finding.devices);
  field.one_of("action", note.finding.action, {kXidActionNames.begin(), kXidActionNames.end()});
  field("evidence", note.finding.evidence);
  field("asked", note.asked);
  field.one_of("result", note.result, {"passed", "slow", "wrong-answer", "inconclusive"});
}

}  // namespace quoin
