find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLiteCpp REQUIRED)

quoin_library(server quoin_agent quoin_config quoin_core)
target_link_libraries(quoin_server PRIVATE OpenSSL::Crypto SQLiteCpp spdlog::spdlog)
