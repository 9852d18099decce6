// The vendor's tensor API comes from the user's checkout, whose headers are found before this one.
#error \
    "The tensor API is not part of ascendsim. Name a checkout of asc-devkit or ops-tensor with --tensor-api=FOLDER or ASCENDSIM_TENSOR_API=FOLDER."
