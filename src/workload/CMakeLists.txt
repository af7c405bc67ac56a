quoin_library(workload quoin_config Boost::json)
