// Makes TensorFlow's failed checks raise, and lets its spans and strings cross as the standard library's.
#pragma once
#include <sstream>
#include <stdexcept>

#include "absl/log/check.h"
#include "absl/log/log.h"

namespace ferrule_tensorflow {

class Failure {
public:
    explicit Failure(const char* condition = "") { text_ << "TensorFlow's check failed: " << condition << ' '; }
    Failure& InternalStream() { return *this; }
    Failure& AtLocation(std::string_view, int) { return *this; }
    template <class T> Failure& operator<<(const T& part) {
        if constexpr (std::is_arithmetic_v<T> || std::is_convertible_v<T, std::string_view>) text_ << part;
        return *this;
    }
    [[noreturn]] void Flush() { throw std::invalid_argument(text_.str()); }

private:
    std::ostringstream text_;
};

}  // namespace ferrule_tensorflow

// This covers the checks in the headers. Those inside the library need the guards below.
#undef ABSL_LOG_INTERNAL_CHECK
#define ABSL_LOG_INTERNAL_CHECK(condition) ::ferrule_tensorflow::Failure(condition)
#undef ABSL_LOG_INTERNAL_LOG_FATAL
#define ABSL_LOG_INTERNAL_LOG_FATAL ::ferrule_tensorflow::Failure()

#include "tensorflow/core/framework/tensor.h"

namespace ferrule_tensorflow {

using tensorflow::Tensor;

inline void require(bool holds, const char* problem) {
    if (!holds) throw std::invalid_argument(problem);
}
inline void require(const absl::Status& status) { require(status.ok(), std::string(status.message()).c_str()); }
inline void require_index(int64_t index, int64_t count) {
    if (index < 0 || index >= count) throw std::out_of_range("the index is out of range");
}

template <class... Other> void new_shape(const Other&...) {}
template <class Sizes> auto new_shape(const Sizes& sizes) -> decltype(void(absl::Span<const int64_t>(sizes))) {
    tensorflow::TensorShape shape;
    require(tensorflow::TensorShape::BuildTensorShape(absl::Span<const int64_t>(sizes), &shape));
}
inline void new_shape(const tensorflow::TensorShapeProto& proto) { require(tensorflow::TensorShape::IsValidShape(proto)); }

template <class... Other> void new_tensor(const Other&...) {}
template <class... Other> void new_tensor(const tensorflow::DataType& type, const Other&...) {
    using namespace tensorflow;
    require(DataType_IsValid(type) && type != DT_INVALID && !IsRefType(type), "no tensor can have that dtype");
}

template <class Shaped> void dimension(const Shaped& self, int d) { require_index(d, self.dims()); }
template <class Shape> void add_dim(Shape self, int64_t size) { require(self.AddDimWithStatus(size)); }
template <class Shape> void append_shape(Shape self, const Shape& other) { require(self.AppendShapeWithStatus(other)); }
template <class Shape> void insert_dim(Shape self, int d, int64_t size) { require(self.InsertDimWithStatus(d, size)); }
template <class Shape> void set_dim(Shape self, int d, int64_t size) { require(self.SetDimWithStatus(d, size)); }
template <class Shape> void remove_last(const Shape& self, int count) { require_index(count, self.dims() + 1); }
template <class Shape> void remove_range(Shape self, int begin, int end) { require(self.RemoveDimRangeWithStatus(begin, end)); }

inline void has_memory(const Tensor& self) { require(self.data(), "the tensor has no memory"); }
inline void sub_slice(const Tensor& self, int64_t index) { dimension(self, 0), require_index(index, self.dim_size(0)); }
inline void slice(const Tensor& self, int64_t start, int64_t limit) {
    dimension(self, 0), require_index(limit, self.dim_size(0) + 1), require_index(start, limit + 1);
}

template <class Op> void has_node(const Op& self) { require(self.node(), "the operation wasn't made: see its scope's status()"); }
template <class Op> void input(const Op& self, int i) { has_node(self), require_index(i, self.num_inputs()); }
template <class Op> void output(const Op& self, int i) { has_node(self), require_index(i, self.num_outputs()); }
template <class Reader, class... Other> void at_entry(const Reader& self, const Other&...) {
    require(self.status()), require(self.Valid(), "the reader is past its last entry");
}
template <class Reader, class... Other> void is_open(const Reader& self, const Other&...) { require(self.status()); }

}  // namespace ferrule_tensorflow

template <class T> struct ferrule_converter<absl::Span<const T>> {
    static absl::Span<const T> from_python(std::initializer_list<T> items) { return {items.begin(), items.size()}; }
    static std::vector<T> to_python(absl::Span<const T> span) { return {span.begin(), span.end()}; }
};

template <class T, size_t N, class A> struct ferrule_converter<absl::InlinedVector<T, N, A>> {
    static absl::InlinedVector<T, N, A> from_python(const std::vector<T>& items) { return {items.begin(), items.end()}; }
    static std::vector<T> to_python(const absl::InlinedVector<T, N, A>& items) { return {items.begin(), items.end()}; }
};

template <> struct ferrule_converter<tsl::tstring> {
    static tsl::tstring from_python(const std::string& text) { return text; }
    static std::string to_python(const tsl::tstring& text) { return text; }
};
