# The shim is linked against nothing, so that it asks for no version of any symbol and loads into programs of
# any glibc, and of musl.
set(shim_folder ${PROJECT_BINARY_DIR}/shim)
function(add_shim name)
  set(target reloader_${name})
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME reloader-${name} LIBRARY_OUTPUT_DIRECTORY ${shim_folder} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-rtti -fno-stack-protector -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS
    $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>)
  target_link_options(${target} PRIVATE -nostdlib $<$<BOOL:${RELOADER_ONE_FILE}>:-s>)
  compile_in_groups(${target})
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
      COMMAND ${CMAKE_CXX_COMPILER} -m32 -shared -nostdlib -s -x c++ /dev/null -o ${shim_folder}/i686/libreloader-${name}.so)
  endif()
endfunction()

# A standby gets a shim of its own, so that no other child pays for the calls that only parking needs.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_shim(trace ${sources})
list(FILTER sources EXCLUDE REGEX no_standby)
file(GLOB parking CONFIGURE_DEPENDS standby/*.cpp)
add_shim(standby ${sources} ${parking})

# LD_PRELOAD names it through $PLATFORM. For a 32-bit program glibc makes i686 of that, and finds an empty library
# where the shim would have made it complain. musl leaves the word as it is, and a careless script drops it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_definitions(reloader_supervisor PRIVATE "RELOADER_SHIM_PLATFORMS")
  file(MAKE_DIRECTORY ${shim_folder}/i686)
  foreach(platform x86_64 haswell xeon_phi "$PLATFORM")
    file(CREATE_LINK . "${shim_folder}/${platform}" SYMBOLIC)
  endforeach()
  file(CREATE_LINK i686 ${shim_folder}/i586 SYMBOLIC)
endif()
if(NOT RELOADER_ONE_FILE)
  install(TARGETS reloader_trace reloader_standby DESTINATION ${RELOADER_PRIVATE_LIBDIR})
  install(DIRECTORY ${shim_folder}/ DESTINATION ${RELOADER_PRIVATE_LIBDIR} REGEX "shim/libreloader" EXCLUDE)
endif()
