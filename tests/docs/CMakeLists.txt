# Under sanitizers the README's replays take minutes, and other tests cover the same code.
if(NOT QUOIN_SANITIZE)
  quoin_test(docs)
  target_compile_definitions(docs_test PRIVATE QUOIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_dependencies(docs_test quoin)
endif()
