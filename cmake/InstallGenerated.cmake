# Run by `cmake --install`, since only then is the prefix known. It writes straight to the prefix, so that an install
# through sudo leaves none of these files in the build folder.

cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
cmake_path(APPEND prefix bin quoin OUTPUT_VARIABLE QUOIN_INSTALLED)

# install_text(PATH): installs the variable `text` as PATH under the prefix.
function(install_text path)
  set(target "$ENV{DESTDIR}${prefix}/${path}")
  message(STATUS "Installing: ${target}")
  file(WRITE "${target}" "${text}")
  file(CHMOD "${target}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${prefix}/${path}" PARENT_SCOPE)
endfunction()

# install_output(PATH ARGUMENTS...): installs what `quoin ARGUMENTS` prints.
macro(install_output path)
  execute_process(COMMAND "${QUOIN_BINARY}" ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  install_text(${path})
endmacro()

install_output(share/man/man1/quoin.1 manual)
install_output(share/bash-completion/completions/quoin completion bash)
install_output(share/zsh/site-functions/_quoin completion zsh)
install_output(share/fish/vendor_completions.d/quoin.fish completion fish)

foreach(unit quoin quoin-agent)
  file(READ "${CMAKE_CURRENT_LIST_DIR}/../packaging/systemd/${unit}.service.in" text)
  string(CONFIGURE "${text}" text @ONLY)
  install_text(lib/systemd/system/${unit}.service)
endforeach()
