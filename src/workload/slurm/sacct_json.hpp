#pragma once

#include <string>

#include "base/input_file.hpp"
#include "workload/slurm/sacct_history.hpp"

namespace quoin::inline workload::inline slurm {

// Reads `sacct --json` a job at a time, from `offset` bytes into the text. Throws InputError.
void read_sacct_json(const std::string& path, ByteSource& text, std::size_t offset, SacctHistory& history);

}  // namespace quoin::inline workload::inline slurm
