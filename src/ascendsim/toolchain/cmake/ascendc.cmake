# The older way to build kernels: ascendc_library and its kin, for the chip in SOC_VERSION.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")

if(POLICY CMP0116)
    cmake_policy(SET CMP0116 NEW)
endif()

# What hosts link to build as the kernels' own host code does. Projects also read its properties.
if(NOT TARGET host_intf_pub)
    add_library(host_intf_pub INTERFACE IMPORTED GLOBAL)
    set_target_properties(host_intf_pub PROPERTIES
        INTERFACE_COMPILE_OPTIONS "-fPIC;$<$<COMPILE_LANGUAGE:CXX>:-std=c++17>"
        INTERFACE_COMPILE_DEFINITIONS _GLIBCXX_USE_CXX11_ABI=0
        INTERFACE_INCLUDE_DIRECTORIES "${ASCENDSIM_ROOT}/include"
        INTERFACE_LINK_OPTIONS -Wl,-z,noexecstack
        INTERFACE_LINK_DIRECTORIES "${ASCENDSIM_ROOT}/lib64")
    foreach(_target ascendc_runtime_static ascendc_runtime_obj)
        add_library(${_target} INTERFACE IMPORTED GLOBAL)
        set_target_properties(${_target} PROPERTIES INTERFACE_LINK_LIBRARIES "${ASCENDSIM_ROOT}/lib64/libascendcl.so")
    endforeach()
endif()
set(ASCEND_PYTHON_EXECUTABLE python3 CACHE STRING "The Python that a project's own build steps use")
set(CCEC_PATH "${ASCENDSIM_ROOT}/ccec_compiler/bin")

# Adds a command that compiles each source, and sets `objects` to their outputs.
function(_ascendsim_compile_kernels target mode)
    set(chip "--npu-soc=${SOC_VERSION}")
    if(NOT SOC_VERSION)
        message(FATAL_ERROR "${target} needs SOC_VERSION, for example -DSOC_VERSION=Ascend910B1")
    endif()
    if(RUN_MODE STREQUAL "cpu")
        list(APPEND chip --run-mode=cpu)
    endif()
    foreach(kind DEFINITIONS INCLUDES OPTIONS)
        set(${kind} "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},ASCENDC_${kind}>>")
    endforeach()
    separate_arguments(flags UNIX_COMMAND "${CMAKE_ASC_FLAGS}")
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_objects")
    file(MAKE_DIRECTORY "${folder}")
    set(objects "")
    foreach(source ${ARGN})
        get_filename_component(source "${source}" ABSOLUTE)
        get_filename_component(name "${source}" NAME)
        list(LENGTH objects number)
        set(object "${folder}/${number}_${name}.o")
        set(depfile "")
        if(CMAKE_GENERATOR MATCHES "Ninja" OR CMAKE_VERSION VERSION_GREATER_EQUAL 3.20)
            set(depfile DEPFILE "${object}.d")
        endif()
        add_custom_command(OUTPUT "${object}"
            COMMAND "${ASCENDSIM_ROOT}/bin/bisheng" ${chip} ${mode} ${flags}
                "$<$<BOOL:${DEFINITIONS}>:-D$<JOIN:${DEFINITIONS},;-D>>"
                "$<$<BOOL:${INCLUDES}>:-I$<JOIN:${INCLUDES},;-I>>"
                "${OPTIONS}"
                -MD -MF "${object}.d" -o "${object}" -x asc "${source}"
            DEPENDS "${source}" ${depfile}
            COMMENT "Building Ascend C object ${name}.o"
            COMMAND_EXPAND_LISTS VERBATIM)
        list(APPEND objects "${object}")
    endforeach()
    set(objects "${objects}" PARENT_SCOPE)
endfunction()

function(ascendc_library target)
    cmake_parse_arguments(library "STATIC;SHARED;OBJECT" "" "" ${ARGN})
    set(headers "${CMAKE_BINARY_DIR}/include/${target}")
    file(MAKE_DIRECTORY "${headers}")
    _ascendsim_compile_kernels(${target} "-c;--launch-headers=${headers}" ${library_UNPARSED_ARGUMENTS})
    if(library_SHARED)
        add_library(${target} SHARED ${objects})
    else()
        add_library(${target} STATIC ${objects})
    endif()
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX
        ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
    target_include_directories(${target} INTERFACE "${headers}" "${ASCENDSIM_ROOT}/include")
    target_link_directories(${target} PUBLIC "${ASCENDSIM_ROOT}/lib64")
    # By property, so that projects may use either signature of target_link_libraries on this target.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ascendcl)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ascendcl)
    if(RUN_MODE STREQUAL "cpu")
        include("${ASCENDSIM_ROOT}/lib64/cmake/tikicpulib-config.cmake")
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES tikicpulib::${SOC_VERSION})
    endif()
    include(GNUInstallDirs)
    install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
    install(DIRECTORY "${headers}" DESTINATION include)
endfunction()

function(ascendc_fatbin_library target)
    _ascendsim_compile_kernels(${target} "-dc;--cce-aicore-only" ${ARGN})
    set(folder "${CMAKE_INSTALL_PREFIX}/fatbin/${target}")
    add_custom_command(OUTPUT "${folder}/${target}.o"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND "${ASCENDSIM_ROOT}/bin/bisheng" --cce-aicore-only ${objects} -o "${folder}/${target}.o"
        DEPENDS ${objects} VERBATIM)
    add_custom_target(${target} ALL DEPENDS "${folder}/${target}.o")
endfunction()

function(_ascendsim_add_to_property target property)
    list(REMOVE_ITEM ARGN PRIVATE PUBLIC INTERFACE)
    set_property(TARGET ${target} APPEND PROPERTY ${property} ${ARGN})
endfunction()

function(ascendc_compile_definitions target)
    list(TRANSFORM ARGN REPLACE "(^|:)-D" "\\1")
    _ascendsim_add_to_property(${target} ASCENDC_DEFINITIONS ${ARGN})
    # Projects also give these to an ordinary executable, whose ASC sources read no such property.
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
        _ascendsim_add_to_property(${target} COMPILE_DEFINITIONS ${ARGN})
    endif()
endfunction()

function(ascendc_compile_options target)
    _ascendsim_add_to_property(${target} ASCENDC_OPTIONS ${ARGN})
endfunction()

function(ascendc_include_directories target)
    list(REMOVE_ITEM ARGN PRIVATE PUBLIC INTERFACE)
    list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/$]")
    _ascendsim_add_to_property(${target} ASCENDC_INCLUDES ${ARGN})
endfunction()
