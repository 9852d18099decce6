// Two chained nodes, a node of a constant, and inputs whose indexes differ from their order.
#include <cstdlib>
#include <numeric>

#include "array_ops.h"
#include "ge_api.h"
#include "graph.h"
#include "nn_other.h"

using namespace ge;

template <class T> Tensor Counting(std::vector<int64_t> dims, DataType type, size_t count)
{
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), -7);
    return Tensor(TensorDesc(Shape(dims), FORMAT_ND, type), (const uint8_t*)values.data(), count * sizeof(T));
}

template <class T> bool Holds(const Tensor& tensor, std::vector<int64_t> dims, T factor, T offset)
{
    bool holds = tensor.GetTensorDesc().GetShape().GetDims() == dims;
    for (int i = 0; i < tensor.GetTensorDesc().GetShape().GetShapeSize(); ++i)
        holds &= reinterpret_cast<const T*>(tensor.GetData())[i] == factor * (i - 7) + offset;
    return holds;
}

int main()
{
    const std::string fault = std::getenv("FAULT") ? std::getenv("FAULT") : "";
    auto first = op::Data("first").set_attr_index(0), second = op::Data("second").set_attr_index(1);
    auto constant = op::Const("constant").set_attr_value(Counting<float>({9}, DT_FLOAT, 9));
    auto inner = op::Shift("inner").set_input_values(first).set_attr_offset(11);
    auto outer = op::Shift("outer").set_input_values(inner, "shifted");
    Graph graph("shifts");
    graph.SetInputs({second, first}).SetOutputs({outer, op::Shift().set_input_values(constant), second});

    Session session({});
    std::vector<Tensor> inputs = {Counting<int32_t>({3, 50}, DT_INT32, fault == "short" ? 2 : 150),
                                  Counting<float>({4}, DT_FLOAT, 4)}, outputs;
    if (fault == "double") inputs[0] = Counting<double>({8}, DT_DOUBLE, 8);
    if (session.AddGraph(0, graph) != SUCCESS || session.RunGraph(0, inputs, outputs) != SUCCESS) return 0;
    return !(outputs.size() == 3 && Holds<int32_t>(outputs[0], {3, 50}, 4, 27) && Holds<float>(outputs[1], {9}, 2, 5) &&
             Holds<float>(outputs[2], {4}, 1, 0));
}
