quoin_page(dashboard)
quoin_library(api quoin_codec quoin_net quoin_dashboard_page)
