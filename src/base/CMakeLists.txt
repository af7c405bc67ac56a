find_package(date REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(ZLIB REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)

quoin_library(base fmt::fmt tl::expected)
target_link_libraries(quoin_base PRIVATE date::date date::date-tz ICU::i18n ICU::uc ZLIB::ZLIB PkgConfig::zstd)
