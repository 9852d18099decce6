set(UNITS "ascend910b" "ascend950")
add_all_modules_sources(OPTYPE shift ACLNNTYPE aclnn_exclude COMPUTE_UNIT ${UNITS} TILING_DIR arch22 arch35
                        DEPENDENCIES shift_common)
add_kernel_sources(KERNEL_SRC arch35/shift_apt.cpp COMPUTE_UNITS ascend950 AUTO_SYNC false OPTIONS -DFROM_CMAKE=1)
if(ASCEND_COMPUTE_UNIT STREQUAL "ascend950")
    add_ops_compile_options(OP_NAME Shift OPTIONS --cce-no-dcache-flush)
endif()
