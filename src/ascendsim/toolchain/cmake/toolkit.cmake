# Where the toolkit is. Every other file here starts from this one.
# Several paths lead to this folder, and only the root that `ascendsim env` names outlives an upgrade.
cmake_policy(SET CMP0057 NEW)
include("${CMAKE_CURRENT_LIST_DIR}/root.cmake")
if(NOT ASCEND_CANN_PACKAGE_PATH)
    set(ASCEND_CANN_PACKAGE_PATH "${ASCENDSIM_ROOT}" CACHE PATH "The toolkit" FORCE)
endif()
if(NOT "${ASCENDSIM_ROOT}/lib64/cmake/languages" IN_LIST CMAKE_MODULE_PATH)
    list(APPEND CMAKE_MODULE_PATH "${ASCENDSIM_ROOT}/lib64/cmake/languages")
    # Findings name host lines through these line tables. A later -g still raises the level.
    foreach(language C CXX)
        if(CMAKE_${language}_COMPILER_LOADED)
            string(PREPEND CMAKE_${language}_FLAGS "-gdwarf-4 -g1 ")
        else()
            string(PREPEND CMAKE_${language}_FLAGS_INIT "-gdwarf-4 -g1 ")
        endif()
    endforeach()
endif()
