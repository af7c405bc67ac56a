quoin_library(test_support quoin_core quoin_words quoin_config Boost::json GTest::gtest)
target_include_directories(quoin_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
