# Sanitizers would add nothing to these.
if(NOT QUOIN_SANITIZE)
  foreach(name InstallsUnderAnyPrefix TheManualAndCompletionsFollowTheCommands TheDebHoldsAWholeInstall
               TheTarballRunsOnItsOwnLibraries)
    add_test(NAME Package.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${name} ${PROJECT_BINARY_DIR})
    # Each install rewrites the build folder's manifest.
    set_tests_properties(Package.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 RESOURCE_LOCK install_manifest)
  endforeach()
endif()
