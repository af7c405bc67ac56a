#pragma once

#include <boost/json/object.hpp>

#include <span>
#include <string>

#include "report/comparison.hpp"
#include "report/table.hpp"

// Where the GPU time went. `per_gpu_hour` is 1 for hours, or a price.
namespace quoin::inline report {

// A column for each run must follow the first.
void add_account_rows(Table& table, const std::string& title, std::span<const PolicyRun> runs,
                      double per_gpu_hour);

boost::json::object account_json(const sim::Figures& figures, double per_gpu_hour);

}  // namespace quoin::inline report
