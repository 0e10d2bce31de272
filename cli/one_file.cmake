# Links the executable statically, with the shim's folder inside it.
set(shim_folder ${PROJECT_BINARY_DIR}/shim)
set(files libreloader-trace.so libreloader-standby.so)
set(links)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(APPEND files i686/libreloader-trace.so i686/libreloader-standby.so)
  file(GLOB links RELATIVE ${shim_folder} ${shim_folder}/*)
endif()
foreach(file IN LISTS files)
  string(MAKE_C_IDENTIFIER ${file} name)
  string(APPEND contents "extern \"C\" const char ${name}[], ${name}_end[];\n"
    "asm(R\"(.pushsection .rodata\n.global ${name}, ${name}_end\n${name}: .incbin \"${shim_folder}/${file}\"\n${name}_end: .popsection)\");\n")
  string(APPEND entries "{\"${file}\", {${name}, ${name}_end}},\n")
endforeach()
foreach(link IN LISTS links)
  if(IS_SYMLINK "${shim_folder}/${link}")
    file(READ_SYMLINK "${shim_folder}/${link}" target)
    string(APPEND entries "{\"${link}\", \"${target}\", true},\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT packed_shim.cpp @ONLY CONTENT [[#include "supervisor/access/shim_files.hpp"
@contents@
std::vector<reloader::PackedFile> reloader::packed_shim() { return {@entries@}; }
]])
set(packed ${CMAKE_CURRENT_BINARY_DIR}/packed_shim.cpp)
set_source_files_properties(${packed} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-lto
  OBJECT_DEPENDS "${shim_folder}/libreloader-trace.so;${shim_folder}/libreloader-standby.so")
target_sources(reloader PRIVATE ${packed})
target_link_options(reloader PRIVATE -static -s)
