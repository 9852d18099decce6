add_all_modules_sources(OPTYPE row_scale ACLNNTYPE aclnn)
