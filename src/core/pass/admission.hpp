#pragma once

#include "core/pass/starter.hpp"

namespace quoin::core::inline pass {

// Goes down the line once. Each job starts, or evicts others, or is nominated for seats, or is passed over.
// With `fresh_openings`, nominees look for better seats. Returns when a job may be luckier though nothing has
// happened, or kNever.
Time admit_waiting_jobs(const View& view, Lifecycle& lifecycle, Preemptor& preemptor, Starter& starter,
                        bool fresh_openings);

}  // namespace quoin::core::inline pass
