find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)

quoin_library(live quoin_api quoin_core quoin_words quoin_exec)
target_link_libraries(quoin_live PRIVATE OpenSSL::Crypto spdlog::spdlog)
