// A graph's node. Host sources hold functions over it, such as CheckSupport, which only a graph compiler calls.
// So these compile and link, and end the program if they are called.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>

#include "ascendsim/operators/context.h"
#include "graph/shape.h"

namespace ge {

[[noreturn]] inline void RefuseGraphs()
{
    std::fputs("ascendsim: ge::Operator is not supported: ascendsim runs no graphs\n", stderr);
    std::abort();
}

struct TensorDesc {
    Shape GetShape() const { RefuseGraphs(); }
    Shape GetOriginShape() const { RefuseGraphs(); }
    DataType GetDataType() const { RefuseGraphs(); }
    Format GetFormat() const { RefuseGraphs(); }
    Format GetOriginFormat() const { RefuseGraphs(); }
};

class Operator {
public:
    size_t GetInputsSize() const { RefuseGraphs(); }
    size_t GetOutputsSize() const { RefuseGraphs(); }
    TensorDesc GetInputDescByName(const char*) const { RefuseGraphs(); }
    TensorDesc GetOutputDescByName(const char*) const { RefuseGraphs(); }
    template <class Which> TensorDesc GetInputDesc(Which) const { RefuseGraphs(); }
    template <class Which> TensorDesc GetOutputDesc(Which) const { RefuseGraphs(); }
    template <class Which> TensorDesc GetDynamicInputDesc(Which, uint32_t) const { RefuseGraphs(); }
    template <class Name, class T> graphStatus GetAttr(Name, T&) const { RefuseGraphs(); }
    graphStatus GetName(AscendString&) const { RefuseGraphs(); }
};

}  // namespace ge
