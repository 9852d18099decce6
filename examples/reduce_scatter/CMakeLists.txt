cmake_minimum_required(VERSION 3.16)
project(mesh_reduce_scatter LANGUAGES CXX)

set(VENDOR cust CACHE STRING "The folder under opp/vendors")
set(KERNEL_ARCHS c220 c310 CACHE STRING "c220 is dav-2201, c310 is dav-3510")
set(CANN $ENV{ASCEND_HOME_PATH})
if(NOT CANN)
    message(FATAL_ERROR [[ASCEND_HOME_PATH is not set: run eval "$(ascendsim env)"]])
endif()
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-g -Wall)
include_directories(inc ${CANN}/include)
link_directories(${CANN}/lib64)

foreach(arch ${KERNEL_ARCHS})
    set(source ${PROJECT_SOURCE_DIR}/op_kernel/mesh_kernel.asc)
    set(tools ${CANN}/tools/ccec_compiler/bin)
    add_custom_command(
        OUTPUT mesh_kernel_${arch}.o
        COMMAND ${tools}/ccec -c -x cce -O2 -std=c++17 --cce-aicore-only --cce-aicore-arch=dav-${arch}-vec
                -I${PROJECT_SOURCE_DIR}/inc ${source} -o unlinked_${arch}.o
        COMMAND ${tools}/ld.lld -m aicorelinux -Ttext=0 -static unlinked_${arch}.o -o mesh_kernel_${arch}.o
        DEPENDS ${source} inc/mesh_layout.h
        VERBATIM)
    list(APPEND kernels ${PROJECT_BINARY_DIR}/mesh_kernel_${arch}.o)
endforeach()

add_library(mesh_reduce_scatter SHARED op_host/mesh_reduce_scatter.cc)
target_link_libraries(mesh_reduce_scatter PUBLIC hccl hcomm ascendcl ${CMAKE_DL_LIBS})
add_custom_target(kernels ALL DEPENDS ${kernels})

find_package(Threads REQUIRED)
add_executable(test_threads test/main.cc)
target_link_libraries(test_threads mesh_reduce_scatter Threads::Threads)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI)
if(MPI_CXX_FOUND)
    add_executable(test_mpi test/main.cc)
    target_compile_definitions(test_mpi PRIVATE WITH_MPI)
    target_link_libraries(test_mpi mesh_reduce_scatter MPI::MPI_CXX)
endif()

install(TARGETS mesh_reduce_scatter DESTINATION vendors/${VENDOR}/lib64)
install(FILES ${kernels} DESTINATION vendors/${VENDOR}/lib64)
install(FILES inc/mesh_reduce_scatter.h DESTINATION vendors/${VENDOR}/include)
