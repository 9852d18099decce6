# The shape of the usual template: kernels in a shared library, and everything given to the C++ compiler.
cmake_minimum_required(VERSION 3.16)
project(cpu_debug CXX)
add_library(kernels SHARED kernels.cpp)
find_package(tikicpulib REQUIRED)
set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE env)  # as a project sets ccache
target_link_libraries(kernels PUBLIC tikicpulib::Ascend910B3)

add_library(unrelated STATIC unrelated.cpp)
add_executable(main main.cpp plain.cpp)
target_compile_options(main PRIVATE -Wall -Werror)
target_link_libraries(main PRIVATE kernels unrelated ascendcl)
