file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(reloader_watcher STATIC ${sources})
target_link_libraries(reloader_watcher PUBLIC reloader_loop fmt::fmt PRIVATE PkgConfig::xxhash)
compile_in_groups(reloader_watcher)
