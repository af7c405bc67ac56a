quoin_library(gpu quoin_codec quoin_net ${CMAKE_DL_LIBS})
