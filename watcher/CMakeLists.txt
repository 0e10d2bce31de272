add_library(reloader_shim MODULE trace/shim.cpp)
set_target_properties(reloader_shim PROPERTIES OUTPUT_NAME reloader-trace CXX_VISIBILITY_PRESET hidden)
target_compile_options(reloader_shim PRIVATE -fno-exceptions -fno-rtti)

target_link_libraries(reloader_shim PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS reloader_shim DESTINATION ${RELOADER_PRIVATE_LIBDIR})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(reloader_watcher STATIC ${sources} trace/tracer.cpp)
target_link_libraries(reloader_watcher PUBLIC reloader_loop PRIVATE PkgConfig::xxhash)
set_source_files_properties(trace/tracer.cpp PROPERTIES COMPILE_DEFINITIONS
  "RELOADER_SHIM_NAME=\"libreloader-trace.so\";RELOADER_SHIM_FOLDER=\"../${RELOADER_PRIVATE_LIBDIR}\"")
