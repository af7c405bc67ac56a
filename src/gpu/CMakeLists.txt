quoin_library(gpu quoin_model quoin_net ${CMAKE_DL_LIBS})
