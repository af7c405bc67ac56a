set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Parsing library headers is most of the build, so sources are compiled in batches.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile sources in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 25)

# Fused multiply-add would make a replay's output depend on the processor.
add_compile_options(-ffp-contract=off)

# An index out of range, or an empty optional, stops the program and does not corrupt it.
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 raises these falsely inside std::string and std::optional (GCC bugs 105329 and 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(QUOIN_WERROR)
  add_compile_options(-Werror)
endif()

if(QUOIN_SANITIZE STREQUAL "thread")
  # For the tests' own code too: locks and atomics that it cannot see would be reported as races.
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(QUOIN_SANITIZE)
  # Optimized and instrumented code makes GCC warn falsely. The release build is the one that holds code to warnings.
  set(QUOIN_SANITIZER_OPTIONS -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -Wno-error)
  add_compile_options(${QUOIN_SANITIZER_OPTIONS})
  add_link_options(-fsanitize=address,undefined)
endif()

if(QUOIN_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
