// A node as bytes. The format is our own: each number takes 8 bytes, and a text or a list starts with its length.
#pragma once
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ascendsim::cpu_kernels {

template <class T> using Word = std::conditional_t<std::is_floating_point_v<T>, double, int64_t>;

class Writer {
public:
    template <class... Values> void operator()(const Values&... values) { (Put(values), ...); }
    std::string bytes;

private:
    void Put(const std::string& text) { Put(text.size()), bytes += text; }
    template <class T> void Put(const std::shared_ptr<T>& object) { Put(*object); }
    template <class T> void Put(const std::vector<T>& list)
    {
        Put(list.size());
        for (const T& item : list) Put(item);
    }
    template <class T> void Put(const T& value)
    {
        if constexpr (std::is_class_v<T>) {
            const_cast<T&>(value).Fields(*this);
        } else {
            const auto word = static_cast<Word<T>>(value);
            bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
        }
    }
};

class Reader {
public:
    explicit Reader(std::string_view bytes) : rest_(bytes) {}
    template <class... Values> void operator()(Values&... values) { (Take(values), ...); }
    bool IsWhole() const { return !isCut_ && rest_.empty(); }

private:
    size_t Length()
    {
        size_t length = 0;
        Take(length);
        isCut_ |= length > rest_.size();
        return isCut_ ? 0 : length;
    }
    void Take(std::string& text)
    {
        const size_t length = Length();
        text = rest_.substr(0, length), rest_.remove_prefix(length);
    }
    template <class T> void Take(std::shared_ptr<T>& object) { Take(*(object = std::make_shared<T>())); }
    template <class T> void Take(std::vector<T>& list)
    {
        list.clear();
        for (size_t left = Length(); left > 0; --left) {
            T item{};
            Take(item), list.push_back(item);
        }
    }
    template <class T> void Take(T& value)
    {
        if constexpr (std::is_class_v<T>) {
            value.Fields(*this);
        } else if (Word<T> word; !(isCut_ |= rest_.size() < sizeof word)) {
            std::memcpy(&word, rest_.data(), sizeof word), rest_.remove_prefix(sizeof word);
            value = static_cast<T>(word);
        }
    }

    std::string_view rest_;
    bool isCut_ = false;
};

}  // namespace ascendsim::cpu_kernels
