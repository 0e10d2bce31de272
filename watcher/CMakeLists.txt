file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(reloader_watcher STATIC ${sources})
target_link_libraries(reloader_watcher PUBLIC reloader_loop ${fmt_library} Boost::headers PRIVATE PkgConfig::xxhash)
compile_in_groups(reloader_watcher)
target_compile_options(reloader_watcher PRIVATE $<$<CONFIG:Release>:-O2>)  # It runs once for each file.
