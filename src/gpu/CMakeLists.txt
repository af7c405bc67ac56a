pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)

quoin_library(gpu quoin_codec quoin_net ${CMAKE_DL_LIBS})
target_link_libraries(quoin_gpu PRIVATE PkgConfig::hwloc)
