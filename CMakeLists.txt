cmake_minimum_required(VERSION 3.25)
project(FvrtWorkbench VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

# -Wno-restrict: GCC 12 reports an overlap inside std::string's own operator+ (GCC bug 105329).
set(warnings -Wall -Wextra -Wpedantic -Wshadow=local -Wnon-virtual-dtor -Wno-restrict)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
add_compile_definitions(QT_NO_KEYWORDS)
include_directories(${PROJECT_SOURCE_DIR})

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Concurrent Gui Network PrintSupport Svg Test Widgets)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(LibTorch REQUIRED)
include(Cuda)

enable_testing()
add_subdirectory(dataset)
add_subdirectory(model)
add_subdirectory(ui)
add_subdirectory(app)
add_subdirectory(cuda)
add_subdirectory(tests)
