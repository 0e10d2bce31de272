# The shim is linked against nothing, so that it asks for no version of any symbol and loads into programs of
# any glibc, and of musl.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(reloader_shim MODULE ${sources})
set(shim_folder ${PROJECT_BINARY_DIR}/shim)
set_target_properties(reloader_shim PROPERTIES
  OUTPUT_NAME reloader-trace LIBRARY_OUTPUT_DIRECTORY ${shim_folder} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(reloader_shim PRIVATE -O2 -fno-exceptions -fno-rtti -fno-stack-protector -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>)
target_link_options(reloader_shim PRIVATE -nostdlib)
compile_in_groups(reloader_shim)

# LD_PRELOAD names it through $PLATFORM. For a 32-bit program glibc makes i686 of that, and finds an empty library
# where the shim would have made it complain. musl leaves the word as it is, and a careless script drops it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_definitions(reloader_supervisor PRIVATE "RELOADER_SHIM_PLATFORMS")
  file(MAKE_DIRECTORY ${shim_folder}/i686)
  foreach(platform x86_64 haswell xeon_phi "$PLATFORM")
    file(CREATE_LINK . "${shim_folder}/${platform}" SYMBOLIC)
  endforeach()
  file(CREATE_LINK i686 ${shim_folder}/i586 SYMBOLIC)
  add_custom_command(TARGET reloader_shim POST_BUILD VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER} -m32 -shared -nostdlib -s -x c++ /dev/null -o ${shim_folder}/i686/libreloader-trace.so)
endif()
install(DIRECTORY ${shim_folder}/ DESTINATION ${RELOADER_PRIVATE_LIBDIR} REGEX "shim/libreloader" EXCLUDE)
install(TARGETS reloader_shim DESTINATION ${RELOADER_PRIVATE_LIBDIR})
