// aclnn_shift.cpp includes this by its bare name, from another folder.
#pragma once
