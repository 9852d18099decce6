# find_package(AICPU): makes AICPU a language that project() and enable_language() know.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")

# A library that links ccl_kernel runs on the AI CPU, so it is built with the hooks that show its accesses to the checks.
if(NOT TARGET ccl_kernel)
    add_library(ccl_kernel INTERFACE IMPORTED)
    foreach(_language C CXX)
        target_compile_options(ccl_kernel INTERFACE
            "$<$<COMPILE_LANG_AND_ID:${_language},GNU>:SHELL:${ASCENDSIM_AICPU_GCC_FLAGS}>"
            "$<$<COMPILE_LANG_AND_ID:${_language},Clang>:SHELL:${ASCENDSIM_AICPU_CLANG_FLAGS}>")
    endforeach()
    target_link_options(ccl_kernel INTERFACE "SHELL:${ASCENDSIM_AICPU_LINK_FLAGS}")
endif()
