# Builds the pages under web/ into the binary.

find_program(NODE NAMES node nodejs)
find_program(NPM npm)
if(NOT NODE OR NOT NPM)
  message(FATAL_ERROR "Quoin's pages are built with Node.js and npm. Install both, or run ./dev build.")
endif()

# The packages that pages embed go in the build folder, without the tools that only check them.
set(QUOIN_WEB ${PROJECT_SOURCE_DIR}/web)
set(QUOIN_WEB_PACKAGES ${PROJECT_BINARY_DIR}/web)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${QUOIN_WEB}/package-lock.json)
if(${QUOIN_WEB}/package-lock.json IS_NEWER_THAN ${QUOIN_WEB_PACKAGES}/fetched)
  file(COPY ${QUOIN_WEB}/package.json ${QUOIN_WEB}/package-lock.json ${QUOIN_WEB}/.npmrc
       DESTINATION ${QUOIN_WEB_PACKAGES})
  execute_process(COMMAND ${NPM} ci --omit=dev --prefer-offline --ignore-scripts
                  WORKING_DIRECTORY ${QUOIN_WEB_PACKAGES} RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE why)
  if(failed)
    message(FATAL_ERROR "Cannot fetch uPlot, which draws the charts. npm must be able to reach a registry.\n${why}")
  endif()
  file(TOUCH ${QUOIN_WEB_PACKAGES}/fetched)
endif()

# quoin_page(NAME): the library quoin_NAME_page, whose `std::string_view NAME_page()` returns
# web/NAME/index.html with its styles and scripts inside it.
function(quoin_page name)
  file(GLOB parts CONFIGURE_DEPENDS ${QUOIN_WEB}/${name}/* ${QUOIN_WEB}/shared/*)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME library)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}_page.cpp)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${NODE} ${QUOIN_WEB}/embed.js ${name} ${library} ${QUOIN_WEB_PACKAGES} ${source}
    DEPENDS ${parts} ${QUOIN_WEB}/embed.js ${QUOIN_WEB_PACKAGES}/fetched
    VERBATIM)
  add_library(quoin_${name}_page STATIC ${source})
  target_compile_options(quoin_${name}_page PRIVATE -Wno-overlength-strings)
  set_target_properties(quoin_${name}_page PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
endfunction()
