# What is installed beside the executable, and the packages that cpack makes of it.

set(generated ${PROJECT_BINARY_DIR}/share)
set(data ${CMAKE_INSTALL_DATADIR})

# generate(FILE DESTINATION SCRIPT): installs what a line of shell prints. In it, $0 is the executable.
function(generate file destination script)
  add_custom_command(OUTPUT ${generated}/${file} DEPENDS reloader ${ARGN} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
    COMMAND sh -c "${script} > \"$1\"" $<TARGET_FILE:reloader> ${generated}/${file} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY generated_files ${generated}/${file})
  install(FILES ${generated}/${file} DESTINATION ${destination})
endfunction()

generate(reloader ${data}/bash-completion/completions "\"$0\" completions bash")
generate(_reloader ${data}/zsh/vendor-completions "\"$0\" completions zsh")
generate(reloader.fish ${data}/fish/vendor_completions.d "\"$0\" completions fish")
foreach(page reloader.1 reloader.toml.5 reloader.7)
  string(REGEX MATCH "[0-9]$" section ${page})
  generate(${page}.gz ${CMAKE_INSTALL_MANDIR}/man${section} "gzip -9nc \"$2\"" ${PROJECT_SOURCE_DIR}/man/${page})
endforeach()
generate(changelog.gz ${CMAKE_INSTALL_DOCDIR} "gzip -9nc \"$2\"" ${PROJECT_SOURCE_DIR}/CHANGELOG.md)
get_property(files GLOBAL PROPERTY generated_files)
add_custom_target(shared_files ALL DEPENDS ${files})
install(FILES ${PROJECT_SOURCE_DIR}/man/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(RELOADER_ONE_FILE)
  set(CPACK_GENERATOR TGZ)
else()
  set(CPACK_GENERATOR DEB)
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME reloader-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The reloader maintainers <maintainers@reloader.invalid>" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION "A supervisor for development. It builds, restarts and checks a server at each\nsave, and leaves no process behind.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
