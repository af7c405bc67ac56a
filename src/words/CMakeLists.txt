quoin_library(words quoin_model)
