file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(reloader_cli STATIC ${sources})
target_link_libraries(reloader_cli
  PUBLIC reloader_supervisor
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
if(RELOADER_ONE_FILE)
  target_compile_definitions(reloader_cli PRIVATE SPDLOG_FMT_EXTERNAL)  # Both libraries work from their headers alone.
else()
  target_link_libraries(reloader_cli PRIVATE spdlog::spdlog tomlplusplus::tomlplusplus)
endif()
target_compile_definitions(reloader_cli PRIVATE "RELOADER_VERSION=\"${PROJECT_VERSION}\"")
compile_in_groups(reloader_cli arguments)

add_executable(reloader main.cpp)
target_link_libraries(reloader PRIVATE reloader_cli)
add_dependencies(reloader reloader_trace reloader_standby)
if(RELOADER_ONE_FILE)
  include(one_file.cmake)
endif()
install(TARGETS reloader)
if(NOT CMAKE_CROSSCOMPILING)  # The executable prints its own completions.
  include(packaging.cmake)
endif()
