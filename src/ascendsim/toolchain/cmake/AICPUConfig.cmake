# find_package(AICPU): makes AICPU a language that project() and enable_language() know.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")
