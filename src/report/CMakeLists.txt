quoin_page(report)
quoin_library(report quoin_sim Boost::json quoin_report_page)
