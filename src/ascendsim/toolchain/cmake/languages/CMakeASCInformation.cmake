include("${CMAKE_CURRENT_LIST_DIR}/language.cmake")
ascendsim_define_rules(ASC asc)
