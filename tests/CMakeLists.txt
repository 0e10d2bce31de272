# Programs for reloader to supervise. They are never sanitized, so that they start as fast as real ones.
add_executable(test_child programs/child.cpp)
add_executable(test_child_static programs/child.cpp)

target_link_options(test_child_static PRIVATE -static)
add_library(test_server_core STATIC programs/server.cpp)
set_target_properties(test_server_core PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(test_server programs/answer.cpp)
target_link_libraries(test_server PRIVATE test_server_core Threads::Threads)

find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources} fuzz/targets.cpp)
target_link_libraries(unit_tests PRIVATE reloader_cli doctest::doctest rapidcheck)
target_compile_definitions(unit_tests PRIVATE "RELOADER_SOURCE=\"${PROJECT_SOURCE_DIR}\"")
target_compile_options(unit_tests PRIVATE -O0)  # They take longer to optimise than to run, but for the model.
set_source_files_properties(unit/supervisor/lifecycle_test.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_UNITY_BUILD_INCLUSION ON)
compile_in_groups(unit_tests main)
add_dependencies(unit_tests reloader_trace)
add_test(NAME unit COMMAND unit_tests)

# Always compiled, so that it is always checked. Linking it takes clang's libFuzzer.
add_library(fuzzer_entry OBJECT fuzz/fuzzer.cpp)
if(RELOADER_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer fuzz/targets.cpp)
  target_link_libraries(fuzzer PRIVATE fuzzer_entry reloader_cli -fsanitize=fuzzer)
  add_dependencies(fuzzer reloader_trace)
endif()

# Debian's own Python, because that is where its packages of pytest, Tornado and Django go.
find_program(RELOADER_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB e2e_files CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS e2e_files)
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE "test_" "e2e_" name ${name})
  add_test(NAME ${name} COMMAND ${RELOADER_PYTHON} -B -m pytest -q ${file} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT RELOADER_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900)
endforeach()

# The longest start first, so that none runs alone at the end.
set_tests_properties(unit e2e_changes e2e_inputs e2e_needless e2e_outputs e2e_proxy e2e_warm PROPERTIES COST 60)
