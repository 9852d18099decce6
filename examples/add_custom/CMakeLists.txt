# An operator project, and beside it a program that calls the operator.
cmake_minimum_required(VERSION 3.16)
project(add_custom CXX)
find_package(ASC REQUIRED)
set(ASCEND_COMPUTE_UNIT ascend910b CACHE STRING "The chips to build kernels for")

npu_op_package(example TYPE RUN)
npu_op_code_gen(SRC op_host/add_custom.cpp PACKAGE example OUT_DIR ${ASCEND_AUTOGEN_PATH})
npu_op_library(cust_optiling TILING op_host/add_custom.cpp)
npu_op_library(cust_opapi ACLNN ${ASCEND_AUTOGEN_PATH}/aclnn_add_custom.cpp)
npu_op_kernel_library(kernels SRC_BASE op_kernel TILING_LIBRARY cust_optiling)
npu_op_package_add(example LIBRARY cust_optiling cust_opapi kernels)

add_executable(reuse reuse.cpp)
target_include_directories(reuse PRIVATE ${ASCEND_AUTOGEN_PATH} $ENV{ASCEND_HOME_PATH}/include)
target_link_libraries(reuse PRIVATE cust_opapi nnopbase)
