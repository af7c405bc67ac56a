#include "api/history.hpp"

#include "codec/codec.hpp"

namespace quoin {

static void map_fields(Fields& field, PastAttempt& attempt) {
  field("start", attempt.start);
  field("end", attempt.end);
}

static void map_fields(Fields& field, PastJob& job) {
  field("id", job.id);
  field("eligible", job.eligible);
  field("request", job.request);
  field("attempts", job.attempts);
}

void map_fields(Fields& field, HistoryPage& page) {
  field("jobs", page.jobs);
  field("next", page.next);
}

}  // namespace quoin
