# These drive the binary, so they hold whatever the code behind it is called.
file(GLOB names CONFIGURE_DEPENDS */names.txt)
foreach(file IN LISTS names)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET folder FILENAME release)
  foreach(subject names files state learned agents kubernetes)
    # The system's Python is the one that has the system's PyYAML.
    add_test(NAME Release.${release}.${subject}
             COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/main.py check $<TARGET_FILE:quoin> ${folder} ${subject})
    set_tests_properties(Release.${release}.${subject} PROPERTIES TIMEOUT 300)
  endforeach()
endforeach()
