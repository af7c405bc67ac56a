#pragma once

#include <cstdint>
#include <string>

#include "workload/slurm/sacct_history.hpp"
#include "workload/slurm/sacct_rows.hpp"

namespace quoin::inline workload::inline slurm {

// Reads an export that is delimited or has fixed widths. Throws InputError.
void read_sacct_table(const std::string& path, ByteSource& text, std::int64_t header_line,
                      const SacctHeader& header, SacctHistory& history);

// Reads `sacct --json` a job at a time, from `offset` bytes into the text. Throws InputError.
void read_sacct_json(const std::string& path, ByteSource& text, std::size_t offset, SacctHistory& history);

}  // namespace quoin::inline workload::inline slurm
