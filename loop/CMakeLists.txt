file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(reloader_loop STATIC ${sources})
target_link_libraries(reloader_loop PUBLIC reloader_options fmt::fmt Threads::Threads PRIVATE Boost::headers)
