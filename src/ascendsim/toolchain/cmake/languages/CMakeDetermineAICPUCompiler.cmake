include("${CMAKE_CURRENT_LIST_DIR}/language.cmake")
ascendsim_determine_compiler(AICPU aicpu)
