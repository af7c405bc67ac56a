#pragma once

#include <algorithm>

#include "workload/trace_text.hpp"

namespace quoin {

inline double gpu_seconds_of(const Trace& trace) {
  double total = 0;
  for (const TraceJob& job : trace.jobs)
    total += in_gpus(job.request->gpus()) * in_seconds(job.behaviour.duration);
  return total;
}

inline std::string notes_of(const Trace& trace) {
  std::string text;
  for (const std::string& note : trace.notes) text += note + "\n";
  return text;
}

}  // namespace quoin
