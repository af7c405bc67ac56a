quoin_library(agent quoin_api quoin_core quoin_exec quoin_gpu)
