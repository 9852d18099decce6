// Makes a tiling context by hand, as unit tests do. It writes the words that node.h reads.
#pragma once
#include <functional>

#include "ascendsim/operators/context.h"

namespace gert {

template <class Context> class ContextHolder {
public:
    Context* GetContext() { return context_.get(); }

private:
    friend class OpTilingContextBuilder;
    std::unique_ptr<std::string> type_;
    std::vector<int64_t> words_;
    std::unique_ptr<Context> context_;
};

class OpTilingContextBuilder {
    using Self = OpTilingContextBuilder;
    using Words = std::vector<int64_t>;

public:
    virtual ~OpTilingContextBuilder() = default;
    Self& OpType(const ge::AscendString& type) { return type_ = type.GetString(), *this; }
    Self& IONum(size_t inputs, size_t outputs)
    {
        return IOInstanceNum(std::vector<uint32_t>(inputs, 1), std::vector<uint32_t>(outputs, 1));
    }
    Self& IOInstanceNum(const std::vector<uint32_t>& inputs, const std::vector<uint32_t>& outputs)
    {
        return inputCounts_ = inputs, outputCounts_ = outputs, *this;
    }
    Self& InputTensors(const std::vector<Tensor*>& tensors) { return inputs_ = tensors, *this; }
    Self& OutputTensors(const std::vector<Tensor*>& tensors) { return outputs_ = tensors, *this; }
    Self& CompileInfo(const void* info) { return info_ = info, *this; }
    Self& Deterministic(int32_t level) { return deterministic_ = level, *this; }
    Self& DeterministicLevel(int32_t level) { return Deterministic(level); }
    Self& TilingDataSize(size_t capacity) { return capacity_ = capacity, *this; }
    // The context has a name, a platform record, tiling data and workspace sizes of its own.
    Self& TilingData(const gert::TilingData* data) { return TilingDataSize(data->GetCapacity()); }
    Self& OpName(const ge::AscendString&) { return *this; }
    Self& PlatformInfo(const void*) { return *this; }
    Self& Workspace(const ContinuousVector*) { return *this; }

    Self& AppendAttr(bool value) { return Attribute(Padded(&value, sizeof value)); }
    Self& AppendAttr(int64_t value) { return Attribute({value}); }
    Self& AppendAttr(float value) { return Attribute(Padded(&value, sizeof value)); }
    Self& AppendAttr(const ge::AscendString& text) { return Attribute(Padded(text.GetString(), text.GetLength() + 1)); }
    Self& AppendAttr(const std::vector<bool>& values)
    {
        return Attribute(List(std::vector<uint8_t>(values.begin(), values.end())));
    }
    Self& AppendAttr(const std::vector<int64_t>& values) { return Attribute(List(values)); }
    Self& AppendAttr(const std::vector<float>& values) { return Attribute(List(values)); }
    Self& AppendAttr(const std::vector<ge::AscendString>& texts)
    {
        std::string joined;
        for (const ge::AscendString& text : texts) joined.append(text.GetString(), text.GetLength() + 1);
        Words words = Padded(joined.data(), joined.size());
        return words.insert(words.begin(), texts.size()), Attribute(words);
    }
    Self& AppendAttr(const std::vector<Words>& lists)
    {
        Words words = {int64_t(lists.size())};
        for (const Words& list : lists) AddCounted(words, list);
        return Attribute(words);
    }

    // The context is null if the tensors are fewer than IONum or IOInstanceNum says.
    ContextHolder<TilingContext> Build()
    {
        ContextHolder<TilingContext> holder;
        Words& words = holder.words_;
        if (!AddSide(words, inputCounts_, inputs_) || !AddSide(words, outputCounts_, outputs_)) return {};
        words.push_back(attributes_.size());
        for (const Words& attribute : attributes_) AddCounted(words, attribute);
        words.push_back(deterministic_);
        holder.type_ = std::make_unique<std::string>(type_);
        holder.context_ = std::make_unique<TilingContext>(holder.type_->c_str(), words.data(), info_);
        *holder.context_->GetRawTilingData() = gert::TilingData(capacity_);
        return holder;
    }

private:
    static Words Padded(const void* bytes, size_t size)
    {
        Words words((size + 7) / 8);
        return std::copy_n(static_cast<const char*>(bytes), size, reinterpret_cast<char*>(words.data())), words;
    }
    template <class T> static Words List(const std::vector<T>& values)
    {
        Words words = Padded(values.data(), values.size() * sizeof(T));
        return words.insert(words.begin(), values.size()), words;
    }
    static void AddCounted(Words& words, const Words& more)
    {
        words.push_back(more.size());
        words.insert(words.end(), more.begin(), more.end());
    }
    static bool AddSide(Words& words, const std::vector<uint32_t>& counts, const std::vector<Tensor*>& tensors)
    {
        words.push_back(counts.size());
        size_t next = 0;
        for (uint32_t count : counts) {
            words.push_back(count);
            while (count--) {
                if (next == tensors.size() || !tensors[next]) return false;
                AddTensor(words, *tensors[next++]);
            }
        }
        return true;
    }
    static void AddTensor(Words& words, const Tensor& tensor)
    {
        words.insert(words.end(), {tensor.type_, tensor.GetOriginFormat(), tensor.GetStorageFormat(), tensor.offset_});
        const ascendsim::operators::Dims* const lists[] = {&tensor.shape_.origin_, &tensor.shape_.storage_,
                                                           &tensor.strides_};
        for (auto* dims : lists) AddCounted(words, Words(&(*dims)[0], &(*dims)[0] + dims->GetDimNum()));
        AddCounted(words, Padded(tensor.data_, tensor.data_ ? tensor.GetSize() : 0));
    }
    Self& Attribute(const Words& words) { return attributes_.push_back(words), *this; }

    std::string type_;
    std::vector<uint32_t> inputCounts_, outputCounts_;
    std::vector<Tensor*> inputs_, outputs_;
    std::vector<Words> attributes_;
    const void* info_ = nullptr;
    int32_t deterministic_ = 0;
    size_t capacity_ = gert::TilingData::kUsualCapacity;
};

}  // namespace gert
