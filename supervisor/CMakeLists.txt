file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/shim/")
add_library(reloader_supervisor STATIC ${sources})
target_link_libraries(reloader_supervisor
  PUBLIC reloader_watcher
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(reloader_supervisor PRIVATE "RELOADER_SHIM_FOLDER=\"../${RELOADER_PRIVATE_LIBDIR}\"")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS proxy/live.js)
file(READ proxy/live.js script)
file(CONFIGURE OUTPUT generated/live.js.inc CONTENT "R\"js(@script@)js\"" @ONLY)
target_include_directories(reloader_supervisor PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
compile_in_groups(reloader_supervisor access "process|terminal|instance|ready" "http|proxy|control")
add_subdirectory(shim)
