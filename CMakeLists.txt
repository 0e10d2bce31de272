cmake_minimum_required(VERSION 3.22)
# The time goes to system calls, so most code is better small: it compiles sooner, and all of it stays resident.
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG" CACHE STRING "Flags of the Release build")
project(reloader VERSION 0.2.0 LANGUAGES CXX DESCRIPTION "Runs a server and restarts it when its files change")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()
option(BUILD_TESTING "Build the tests" ON)
set(RELOADER_SANITIZE "" CACHE STRING "Sanitizers for all but the shim, such as address,undefined")
option(RELOADER_ONE_FILE "Make one static executable that holds the shim" OFF)
set(RELOADER_LIBKQUEUE "" CACHE PATH "Where libkqueue is installed, to try the kqueue back end on Linux")

set(CMAKE_CXX_FLAGS_SANITIZE "-Og -g1")  # A build type that compiles quickly and still names lines.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
include(GNUInstallDirs)
set(RELOADER_PRIVATE_LIBDIR lib/reloader)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # It fires inside std::string (GCC bug 105329).
endif()
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR})

# What every target but the shim is built with. The shim is loaded into programs that have no sanitizer.
add_library(reloader_options INTERFACE)
if(RELOADER_SANITIZE)
  target_compile_options(reloader_options INTERFACE
    -fsanitize=${RELOADER_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  target_link_options(reloader_options INTERFACE -fsanitize=${RELOADER_SANITIZE})
endif()

# Nearly all the time of a small file goes to the headers that it shares with its neighbours, so files are compiled
# in groups. -DCMAKE_UNITY_BUILD=OFF is quicker after an edit.
option(CMAKE_UNITY_BUILD "Compile the files of a folder together" ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

# compile_in_groups(TARGET [FOLDERS...]): one group for each argument, such as "http|proxy", and one for the rest.
# Clang's analyzer looks into included sources only if the group is called UnifiedSource.
function(compile_in_groups target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP UnifiedSource)
  foreach(folders IN LISTS ARGN)
    set(group ${sources})
    list(FILTER group INCLUDE REGEX "/(${folders})(/[^/]*|\\.cpp)$")
    string(MAKE_C_IDENTIFIER "UnifiedSource_${folders}" name)
    set_source_files_properties(${group} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()

if(RELOADER_ONE_FILE)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)  # Less code, all of which is resident.
endif()
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt REQUIRED)
if(RELOADER_ONE_FILE)
  set(fmt_library fmt::fmt-header-only)  # Debian has no static one.
else()
  set(fmt_library fmt::fmt)
endif()
find_package(nlohmann_json 3.10 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(spdlog 1.9 REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_subdirectory(loop)
add_subdirectory(watcher)
add_subdirectory(supervisor)
add_subdirectory(cli)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
