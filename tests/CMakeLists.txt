# Programs for reloader to supervise. They are never sanitized, so that they start as fast as real ones.
add_executable(test_child programs/child.cpp)
add_executable(test_child_static programs/child.cpp)
target_link_options(test_child PRIVATE LINKER:--as-needed)
target_link_options(test_child_static PRIVATE -static)
add_library(test_server_core STATIC programs/server.cpp)
set_target_properties(test_server_core PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(test_server programs/answer.cpp)
target_link_libraries(test_server PRIVATE test_server_core Threads::Threads)
