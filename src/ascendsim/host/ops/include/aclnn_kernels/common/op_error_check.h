// Checks of an aclnn function's arguments. Each logs what is wrong, and then runs `action`, which usually returns.
#pragma once
#include "opdev/common_types.h"
#include "opdev/data_type_utils.h"
#include "opdev/op_log.h"
#include "opdev/shape_utils.h"

// A plain `if`, since callers leave out the semicolon, and an action may be `break` or `continue`.
#define ASCENDSIM_REQUIRE(holds, action, ...) \
    if (!(holds)) { \
        OP_LOGE(0, __VA_ARGS__); \
        action; \
    }
#define ASCENDSIM_TEXT(value) op::ToString(value).GetString()
#define ASCENDSIM_REQUIRE_RANK(tensor, relation, rank, action) \
    ASCENDSIM_REQUIRE((tensor)->GetViewShape().GetDimNum() relation size_t(rank), action, \
                      "%s has %zu dimensions, and must have %s %zu", #tensor, (tensor)->GetViewShape().GetDimNum(), \
                      #relation, size_t(rank))

#define OP_CHECK_NULL(pointer, action) ASCENDSIM_REQUIRE((pointer) != nullptr, action, "%s is null", #pointer)
#define OP_CHECK_COMM_INPUT(size, executor) \
    ASCENDSIM_REQUIRE((size) && (executor), return ACLNN_ERR_PARAM_NULLPTR, "%s or %s is null", #size, #executor)

#define OP_CHECK_DTYPE_NOT_SUPPORT(tensor, types, action) \
    ASCENDSIM_REQUIRE(op::CheckType((tensor)->GetDataType(), types), action, "%s is %s, and must be one of %s", \
                      #tensor, ASCENDSIM_TEXT((tensor)->GetDataType()), ASCENDSIM_TEXT(types))
#define OP_CHECK_DTYPE_NOT_MATCH(tensor, type, action) \
    ASCENDSIM_REQUIRE((tensor)->GetDataType() == (type), action, "%s is %s, and must be %s", #tensor, \
                      ASCENDSIM_TEXT((tensor)->GetDataType()), ASCENDSIM_TEXT(type))
#define OP_CHECK_DTYPE_NOT_SAME(a, b, action) OP_CHECK_DTYPE_NOT_MATCH(a, (b)->GetDataType(), action)
#define OP_CHECK_RESULT_DTYPE_CAST_FAILED(from, to, action) \
    ASCENDSIM_REQUIRE(op::CanCast(from, to), action, "a result of %s can't be cast to %s", ASCENDSIM_TEXT(from), \
                      ASCENDSIM_TEXT(to))

#define OP_CHECK_WRONG_DIMENSION(tensor, rank, action) ASCENDSIM_REQUIRE_RANK(tensor, ==, rank, action)
#define OP_CHECK_MAX_DIM(tensor, rank, action) ASCENDSIM_REQUIRE_RANK(tensor, <=, rank, action)
#define OP_CHECK_MIN_DIM(tensor, rank, action) ASCENDSIM_REQUIRE_RANK(tensor, >=, rank, action)

#define OP_CHECK_SHAPE_NOT_EQUAL_WITH_EXPECTED_SIZE(tensor, shape, action) \
    ASCENDSIM_REQUIRE((tensor)->GetViewShape() == (shape), action, "%s has the shape %s, and must have %s", #tensor, \
                      ASCENDSIM_TEXT((tensor)->GetViewShape()), ASCENDSIM_TEXT(shape))
#define OP_CHECK_SHAPE_NOT_EQUAL(a, b, action) \
    OP_CHECK_SHAPE_NOT_EQUAL_WITH_EXPECTED_SIZE(a, (b)->GetViewShape(), action)
#define OP_CHECK_BROADCAST_WITH_SHAPE(tensor, shape, action) \
    ASCENDSIM_REQUIRE(op::CheckBroadcastShape((tensor)->GetViewShape(), shape), action, \
                      "%s has the shape %s, which can't be broadcast with %s", #tensor, \
                      ASCENDSIM_TEXT((tensor)->GetViewShape()), ASCENDSIM_TEXT(shape))
#define OP_CHECK_BROADCAST(a, b, action) OP_CHECK_BROADCAST_WITH_SHAPE(a, (b)->GetViewShape(), action)
#define OP_CHECK_BROADCAST_AND_INFER_SHAPE(a, b, result, action) \
    ASCENDSIM_REQUIRE(op::BroadcastInferShape((a)->GetViewShape(), (b)->GetViewShape(), result), action, \
                      "the shapes of %s and %s can't be broadcast", #a, #b)
#define OP_CHECK_TENSORLIST_SIZE_EQUAL(a, b, action) \
    ASCENDSIM_REQUIRE((a)->Size() == (b)->Size(), action, "%s and %s differ in length", #a, #b)

// For these two the condition is that of the failure.
#define OP_CHECK_INFERSHAPE(fails, action, ...) ASCENDSIM_REQUIRE(!(fails), action, __VA_ARGS__)
#define OP_CHECK_ADD_TO_LAUNCHER_LIST_AICORE(fails, action, ...) ASCENDSIM_REQUIRE(!(fails), action, __VA_ARGS__)
