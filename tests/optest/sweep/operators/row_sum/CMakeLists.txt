add_all_modules_sources(OPTYPE row_sum ACLNNTYPE aclnn)
