# Sanitizers would add nothing to these.
if(NOT QUOIN_SANITIZE)
  foreach(name passes_on_a_sound_machine fails_where_the_machine_is_broken fails_without_pytorch
               leaves_a_busy_card_alone cleans_up_after_ctrl_c skips_lending_under_mps
               names_a_program_that_keeps_the_card)
    add_test(NAME Acceptance.${name}
             COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/acceptance_test.py Acceptance.test_${name})
    set_tests_properties(Acceptance.${name} PROPERTIES TIMEOUT 400 ENVIRONMENT QUOIN_BUILD=${PROJECT_BINARY_DIR})
  endforeach()
endif()
