add_library(reloader_shim MODULE access/shim/wrappers.cpp)
set_target_properties(reloader_shim PROPERTIES OUTPUT_NAME reloader-trace CXX_VISIBILITY_PRESET hidden)
target_compile_options(reloader_shim PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(reloader_shim PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS reloader_shim DESTINATION ${RELOADER_PRIVATE_LIBDIR})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/shim/")
add_library(reloader_supervisor STATIC ${sources})
target_link_libraries(reloader_supervisor
  PUBLIC reloader_watcher
  PRIVATE Boost::headers nlohmann_json::nlohmann_json ZLIB::ZLIB)
set_source_files_properties(access/tracer.cpp PROPERTIES COMPILE_DEFINITIONS
  "RELOADER_SHIM_NAME=\"libreloader-trace.so\";RELOADER_SHIM_FOLDER=\"../${RELOADER_PRIVATE_LIBDIR}\"")
