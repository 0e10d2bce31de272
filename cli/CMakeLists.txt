file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(reloader_cli STATIC ${sources})
target_link_libraries(reloader_cli
  PUBLIC reloader_supervisor
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog tomlplusplus::tomlplusplus)
# None of it is hot, and the parsers' code stays resident.
target_compile_options(reloader_cli PRIVATE $<$<CONFIG:Release>:-Os>)
target_compile_definitions(reloader_cli PRIVATE "RELOADER_VERSION=\"${PROJECT_VERSION}\"")
compile_in_groups(reloader_cli arguments)

add_executable(reloader main.cpp)
target_link_libraries(reloader PRIVATE reloader_cli)
add_dependencies(reloader reloader_trace reloader_standby)
install(TARGETS reloader RUNTIME_DEPENDENCY_SET libraries)
include(packaging.cmake)
