#include "server/stored_node.hpp"

#include "api/messages.hpp"
#include "codec/codec.hpp"

namespace quoin {

static void map_fields(Fields& field, Gate& gate) {
  QUOIN_FIELDS(field, gate, devices, whole_node);
  field.one_of("cause", gate.cause, {"xid", "slow", "wrong_answers", "check"});
  QUOIN_FIELDS(field, gate, since, evidence, check);
}

}  // namespace quoin

namespace quoin::server {

// Its id, name and `drained` are columns.
void map_fields(Fields& field, StoredNode& node) {
  QUOIN_FIELDS(field, node, spec, agent, host, incarnation, emulated, present, drain_reason, written_off,
               gates, health_heard, journal_heard);
}

}  // namespace quoin::server
