find_package(ICU REQUIRED COMPONENTS uc)
find_package(ZLIB REQUIRED)

quoin_test(base quoin_base ICU::uc ZLIB::ZLIB PkgConfig::zstd)
