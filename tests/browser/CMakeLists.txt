# The tests are in web/tests, beside the packages that they need. Sanitizers would add nothing to them.
if(NOT QUOIN_SANITIZE)
  add_test(NAME Browser.Report COMMAND ${NODE} ${QUOIN_WEB}/tests/report.test.js)
  add_test(NAME Browser.Dashboard COMMAND ${NODE} ${QUOIN_WEB}/tests/dashboard.test.js)
  set_tests_properties(Browser.Report Browser.Dashboard PROPERTIES ENVIRONMENT QUOIN=$<TARGET_FILE:quoin>
                                                                   SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
