# find_package(ASC): makes ASC a language that project() and enable_language() know.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ascendc.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/operators.cmake")
