# find_package(tikicpulib): CPU debug mode, with a target for each chip.
# Such projects give their kernels to the C++ compiler, so a launcher hands those compilations to our driver.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")

function(_ascendsim_add_launcher)
    get_property(launcher GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
    if(NOT launcher MATCHES "ascendsim-launcher")
        set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "\"${ASCENDSIM_LAUNCHER}\" ${launcher}")
    endif()
endfunction()

set(ASCENDSIM_LAUNCHER "${ASCENDSIM_ROOT}/bin/ascendsim-launcher" CACHE INTERNAL "")
_ascendsim_add_launcher()
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)
    # Again at the end, since a project may put ccache there later.
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _ascendsim_add_launcher)
endif()

function(_ascendsim_add_debug_target name chip)
    foreach(target tikicpulib::${name} tikicpulib_${name})
        if(NOT TARGET ${target})
            add_library(${target} INTERFACE IMPORTED GLOBAL)
            set_target_properties(${target} PROPERTIES
                INTERFACE_COMPILE_DEFINITIONS "ASCENDC_CPU_DEBUG=1;__CCE_KT_TEST__=1;ASCENDSIM_CPU_DEBUG=${chip}"
                INTERFACE_COMPILE_FEATURES cxx_std_17
                INTERFACE_INCLUDE_DIRECTORIES "${ASCENDSIM_ROOT}/include"
                INTERFACE_LINK_DIRECTORIES "${ASCENDSIM_ROOT}/lib64"
                INTERFACE_LINK_LIBRARIES "ascendcl;pthread")
        endif()
    endforeach()
endfunction()

# The driver refuses the older chips by name, which is clearer than a missing target.
foreach(_chip ${ASCENDSIM_CHIPS} Ascend910 Ascend910A Ascend910B Ascend910ProA Ascend910ProB Ascend910PremiumA Ascend610)
    string(TOLOWER ${_chip} _lower)
    string(REGEX REPLACE "^A" "a" _legacy ${_chip})
    foreach(_name ${_chip} ${_lower} ${_legacy})
        _ascendsim_add_debug_target(${_name} ${_chip})
    endforeach()
endforeach()
_ascendsim_add_debug_target(ascend310p Ascend310P1)
