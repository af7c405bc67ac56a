find_package(CURL REQUIRED)

quoin_library(kube_harness quoin_test_support Threads::Threads)
target_link_libraries(quoin_kube_harness PRIVATE CURL::libcurl)

quoin_conda_prefix(kube_prefix kube)
target_compile_definitions(quoin_kube_harness PRIVATE KUBE_PREFIX="${kube_prefix}"
                                                      KUBE_CHART="${PROJECT_SOURCE_DIR}/packaging/helm/quoin")
