cmake_minimum_required(VERSION 3.16)
set(CMAKE_ASC_ARCHITECTURES "dav-2201" CACHE STRING "NPU architecture")
find_package(ASC REQUIRED)
project(sample LANGUAGES ASC CXX)
set(CMAKE_INSTALL_PREFIX "${CMAKE_BINARY_DIR}/out")

add_library(separate SHARED helper.asc caller.asc)
target_compile_options(separate PRIVATE $<$<COMPILE_LANGUAGE:ASC>:-dc>)

ascendc_library(older STATIC older.cpp)
ascendc_compile_definitions(older PRIVATE -DBONUS=1000)
ascendc_fatbin_library(loadable older.cpp)
ascendc_compile_definitions(loadable PRIVATE BONUS=2000)

add_executable(demo main.cpp)
add_dependencies(demo loadable)
target_compile_definitions(demo PRIVATE LOADABLE="${CMAKE_INSTALL_PREFIX}/fatbin/loadable/loadable.o")
target_link_libraries(demo PRIVATE separate older tiling_api register platform m dl)
