quoin_library(exec quoin_codec ${CMAKE_DL_LIBS})
