file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(reloader_supervisor STATIC ${sources})
target_link_libraries(reloader_supervisor
  PUBLIC reloader_watcher
  PRIVATE Boost::headers nlohmann_json::nlohmann_json ZLIB::ZLIB)
