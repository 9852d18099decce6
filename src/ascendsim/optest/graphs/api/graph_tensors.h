// The tensors of a graph example. They are on the host.
#pragma once
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "graph/ascend_string.h"
#include "graph/shape.h"

namespace ge {

enum Placement { kPlacementHost, kPlacementDevice };
const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM}, UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

class TensorDesc {
public:
    TensorDesc() = default;
    explicit TensorDesc(Shape shape, Format format = FORMAT_ND, DataType type = DT_FLOAT)
    {
        Update(shape, format, type);
    }
    void Update(const Shape& shape, Format format = FORMAT_ND, DataType type = DT_FLOAT)
    {
        shape_ = shape, format_ = format, type_ = type;
    }
    Shape GetShape() const { return shape_; }
    void SetShape(const Shape& shape) { shape_ = shape; }
    Shape GetOriginShape() const { return originShape_ ? *originShape_ : shape_; }
    void SetOriginShape(const Shape& shape) { originShape_ = std::make_shared<Shape>(shape); }
    Format GetFormat() const { return format_; }
    void SetFormat(Format format) { format_ = format; }
    Format GetOriginFormat() const { return originFormat_ == FORMAT_RESERVED ? format_ : originFormat_; }
    void SetOriginFormat(Format format) { originFormat_ = format; }
    DataType GetDataType() const { return type_; }
    void SetDataType(DataType type) { type_ = type; }
    Placement GetPlacement() const { return placement_; }
    void SetPlacement(Placement placement) { placement_ = placement; }
    int64_t GetRealDimCnt() const { return realDims_; }
    void SetRealDimCnt(int64_t count) { realDims_ = count; }
    int64_t GetSize() const { return size_; }
    void SetSize(int64_t size) { size_ = size; }
    std::string GetName() const { return name_; }
    void SetName(const std::string& name) { name_ = name; }
    // A graph is planned when it runs, for the shapes that it then gets.
    graphStatus SetShapeRange(const std::vector<std::pair<int64_t, int64_t>>&) { return GRAPH_SUCCESS; }

private:
    Shape shape_;
    std::shared_ptr<Shape> originShape_;
    Format format_ = FORMAT_ND, originFormat_ = FORMAT_RESERVED;
    DataType type_ = DT_FLOAT;
    Placement placement_ = kPlacementHost;
    int64_t realDims_ = 0, size_ = 0;
    std::string name_;
};

// Copies share their content.
class Tensor {
public:
    using DeleteFunc = std::function<void(uint8_t*)>;
    Tensor() = default;
    explicit Tensor(const TensorDesc& desc) { SetTensorDesc(desc); }
    Tensor(const TensorDesc& desc, std::vector<uint8_t> data) : Tensor(desc) { SetData(std::move(data)); }
    Tensor(const TensorDesc& desc, const uint8_t* data, size_t size) : Tensor(desc) { SetData(data, size); }
    TensorDesc GetTensorDesc() const { return shared_->desc; }
    graphStatus SetTensorDesc(const TensorDesc& desc) { return shared_->desc = desc, GRAPH_SUCCESS; }
    DataType GetDataType() const { return shared_->desc.GetDataType(); }
    Format GetFormat() const { return shared_->desc.GetFormat(); }
    const uint8_t* GetData() const { return shared_->data.data(); }
    uint8_t* GetData() { return shared_->data.data(); }
    size_t GetSize() const { return shared_->data.size(); }
    graphStatus SetData(std::vector<uint8_t> data) { return shared_->data = std::move(data), GRAPH_SUCCESS; }
    graphStatus SetData(const uint8_t* data, size_t size)
    {
        return !data && size ? GRAPH_FAILED : SetData(std::vector<uint8_t>(data, data + size));
    }

private:
    struct Content {
        TensorDesc desc;
        std::vector<uint8_t> data;
    };
    std::shared_ptr<Content> shared_ = std::make_shared<Content>();
};

}  // namespace ge
