quoin_library(sim quoin_core quoin_words)
