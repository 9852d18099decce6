import pytest

from ascendsim import acl

FLOAT16, INT64, NCHW, ND = 1, 9, 0, 2
pytestmark = pytest.mark.usefixtures("machine")


@pytest.mark.parametrize(
    ("data_type", "shape", "rank", "elements", "size"),
    [
        (FLOAT16, [3, 5], 2, 15, 30),
        (INT64, [], 0, 1, 8),
        (INT64, [4, 0], 2, 0, 0),
        (FLOAT16, [-1, -1], 2, 0, 0),
        (FLOAT16, [-2], 2**64 - 2, 0, 0),
        (INT64, [2**20, 2**20], 2, 2**40, 2**43),
    ],
)
def test_a_description_gives_back_its_shape(data_type, shape, rank, elements, size):
    desc = acl.create_tensor_desc(data_type, shape, NCHW)
    assert (acl.get_tensor_desc_type(desc), acl.get_tensor_desc_format(desc)) == (data_type, NCHW)
    assert acl.get_tensor_desc_num_dims(desc) == rank
    assert (acl.get_tensor_desc_element_count(desc), acl.get_tensor_desc_size(desc)) == (elements, size)
    assert [acl.get_tensor_desc_dim_v2(desc, axis) for axis in range(len(shape))] == [(each, 0) for each in shape]
    assert acl.get_tensor_desc_dim(desc, len(shape)) == -1
    acl.destroy_tensor_desc(desc)


def test_a_name_is_kept_and_null_gives_the_documented_answers():
    desc = acl.create_tensor_desc(FLOAT16, [1], ND)
    acl.set_tensor_desc_name(desc, "x")
    assert acl.get_tensor_desc_name(desc) == "x"
    assert (acl.get_tensor_desc_type(0), acl.get_tensor_desc_format(0), acl.get_tensor_desc_size(0)) == (-1, -1, 0)
