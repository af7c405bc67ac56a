# quoin_add_subdirectories(PARENT [EXCEPT...]): adds every other folder of PARENT that has a CMakeLists.txt.
function(quoin_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    if(NOT name IN_LIST ARGN)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()

# quoin_library(NAME LIBRARIES...): the library quoin_NAME, from every source under this folder.
function(quoin_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(quoin_${name} STATIC ${sources})
  target_include_directories(quoin_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(quoin_${name} PUBLIC ${ARGN})
endfunction()

# quoin_test_program(NAME LIBRARIES...): the program NAME_test, from every source under this folder.
function(quoin_test_program name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE quoin_test_support GTest::gmock GTest::gtest_main ${ARGN})
endfunction()

# quoin_test(NAME LIBRARIES...): that program, with each of its tests known to ctest, or those that match
# QUOIN_TEST_FILTER if the folder sets it.
function(quoin_test name)
  quoin_test_program(${name} ${ARGN})
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       TEST_FILTER "${QUOIN_TEST_FILTER}" PROPERTIES TIMEOUT 300)
endfunction()

# quoin_conda_prefix(VARIABLE NAME): where `require_conda NAME` of scripts/packages.sh has installed its
# packages, or nothing. CMake runs again when they appear.
function(quoin_conda_prefix variable name)
  if(DEFINED ENV{QUOIN_CONDA})
    set(cache $ENV{QUOIN_CONDA})
  elseif(DEFINED ENV{XDG_CACHE_HOME})
    set(cache $ENV{XDG_CACHE_HOME}/quoin/conda)
  else()
    set(cache $ENV{HOME}/.cache/quoin/conda)
  endif()
  file(GLOB installed CONFIGURE_DEPENDS ${cache}/${name}/installed)
  cmake_path(GET installed PARENT_PATH prefix)
  set(${variable} "${prefix}" PARENT_SCOPE)
endfunction()

# For the folders added after this. Tests spend their time in the product's code, so their own gets no
# optimization, AddressSanitizer or UBSan. It is then the same in two presets, and the compiler's cache builds it once.
macro(quoin_compile_as_tests)
  set(CMAKE_CXX_FLAGS_RELEASE "")
  set(CMAKE_CXX_FLAGS_DEBUG "")
  get_directory_property(options COMPILE_OPTIONS)
  list(REMOVE_ITEM options ${QUOIN_SANITIZER_OPTIONS} "")
  set_property(DIRECTORY PROPERTY COMPILE_OPTIONS ${options})
endmacro()
