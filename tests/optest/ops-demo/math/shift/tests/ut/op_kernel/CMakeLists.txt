if(UT_TEST_ALL OR OP_KERNEL_UT)
    AddOpTestCase(shift "ascend910B1" "-DCOUNT=100" shift_common UT_SRC_FILES ${CMAKE_CURRENT_SOURCE_DIR}/expected.cpp)
endif()
