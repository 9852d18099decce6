// Graphs and sessions. RunGraph hands the recorded graph to graphs/worker.py, which runs it.
#pragma once
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <utility>

#include "graph_nodes.h"

namespace ge {

using Status = uint32_t;
#pragma push_macro("SUCCESS")
#pragma push_macro("FAILED")
#undef SUCCESS
#undef FAILED
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF;

class Graph {
public:
    Graph() = default;
    explicit Graph(const std::string& name) { parts_->name = name; }
    const std::string& GetName() const { return parts_->name; }
    bool IsValid() const { return !parts_->inputs.empty(); }
    graphStatus AddOp(const Operator&) { return GRAPH_SUCCESS; }  // the inputs and outputs lead to every node that runs
    Graph& SetInputs(const std::vector<Operator>& inputs) { return parts_->inputs = inputs, *this; }
    Graph& SetOutputs(const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs)
    {
        return parts_->outputs = outputs, *this;
    }
    Graph& SetOutputs(const std::vector<Operator>& outputs)
    {
        parts_->outputs.clear();
        for (const Operator& each : outputs) parts_->outputs.push_back({each, {}});
        return *this;
    }

    ascendsim::graphs::Fields Describe_() const
    {
        using ascendsim::graphs::Fields, ascendsim::graphs::Json;
        std::vector<Fields> nodes, outputs;
        std::vector<size_t> inputs;
        std::map<const void*, size_t> places;
        for (const Operator& each : parts_->inputs) inputs.push_back(each.Describe_(nodes, places));
        for (const auto& [node, indexes] : parts_->outputs)
            outputs.push_back({{"node", Json(node.Describe_(nodes, places))}, {"indexes", Json(indexes)}});
        return {{"nodes", Json(nodes)}, {"inputs", Json(inputs)}, {"outputs", Json(outputs)}};
    }

private:
    struct Parts {
        std::string name;
        std::vector<Operator> inputs;
        std::vector<std::pair<Operator, std::vector<size_t>>> outputs;
    };
    std::shared_ptr<Parts> parts_ = std::make_shared<Parts>();
};

using Options_ = std::map<AscendString, AscendString>;
inline Options_ globalOptions_;
inline std::string lastError_;

inline Status GEInitialize(const Options_& options) { return globalOptions_ = options, SUCCESS; }
inline Status GEFinalize() { return globalOptions_.clear(), SUCCESS; }
inline std::string GEGetErrorMsg() { return std::exchange(lastError_, ""); }
inline AscendString GEGetErrorMsgV2() { return GEGetErrorMsg().c_str(); }
inline std::string GEGetWarningMsg() { return ""; }
inline AscendString GEGetWarningMsgV2() { return ""; }

inline graphStatus aclgrphDumpGraph(const Graph& graph, const char* path, size_t length)
{
    std::ofstream file(std::string(path, length) + ".txt");
    return file << ascendsim::graphs::Json(graph.Describe_()) ? GRAPH_SUCCESS : GRAPH_FAILED;
}

class Session {
public:
    explicit Session(const Options_& options) : options_(options) {}
    Status AddGraph(uint32_t id, const Graph& graph, Options_ options = {})
    {
        using ascendsim::graphs::Json;
        for (const Options_* wider : {&options_, &globalOptions_}) options.insert(wider->begin(), wider->end());
        ascendsim::graphs::Fields described = graph.Describe_(), texts;
        for (const auto& [name, value] : options) texts[name.GetString()] = Json(value);
        described["options"] = Json(texts);
        return graphs_.emplace(id, described).second ? SUCCESS : Fail("the session has a graph with this id already");
    }
    Status RemoveGraph(uint32_t id) { return graphs_.erase(id) ? SUCCESS : Fail("no graph has this id"); }
    Status RunGraph(uint32_t id, const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs)
    {
        using ascendsim::graphs::Json;
        if (!graphs_.count(id)) return Fail("no graph has this id");
        ascendsim::graphs::Fields request = graphs_[id];
        request["tensors"] = Json(inputs);
        char path[] = "graph-XXXXXX";
        close(mkstemp(path));
        std::ofstream(path) << Json(request);
        std::fflush(nullptr);
        const int status = std::system((std::string("eval \"$ASCENDSIM_GRAPH_WORKER\" ") + path).c_str());
        std::ifstream answer(path, std::ios::binary);
        unlink(path);
        return status ? Fail("the graph did not run") : (outputs = ReadTensors(answer), SUCCESS);
    }

private:
    static Status Fail(const char* message) { return lastError_ = message, FAILED; }
    // Each has a line with its type, format, size, rank and dimensions, and then its bytes.
    static std::vector<Tensor> ReadTensors(std::istream& file)
    {
        std::vector<Tensor> tensors;
        for (int64_t type, format, size, rank; file >> type >> format >> size >> rank;) {
            std::vector<int64_t> dims(rank);
            for (int64_t& dim : dims) file >> dim;
            std::vector<uint8_t> data(size);
            file.ignore().read(reinterpret_cast<char*>(data.data()), size);
            tensors.emplace_back(TensorDesc(Shape(dims), Format(format), DataType(type)), data);
        }
        return tensors;
    }

    Options_ options_;
    std::map<uint32_t, ascendsim::graphs::Fields> graphs_;
};

#pragma pop_macro("SUCCESS")
#pragma pop_macro("FAILED")

}  // namespace ge
