// Tensors as Python's own, and PyTorch's lists, scalars and module holders as the standard library's types.
#pragma once
#include <torch/torch.h>

#include <complex>
#include <variant>

// From libtorch_python. Its own header would bring in Python.h and pybind11.
struct _object;
_object* THPVariable_Wrap(const at::TensorBase&);

namespace ferrule_pytorch {

template <class Tensor> struct Wrapped {
    static const Tensor& from_python(void* object) {
        return *reinterpret_cast<const Tensor*>(static_cast<char*>(object) + FERRULE_PYOBJECT_SIZE);
    }
    static void* to_python(const at::TensorBase& tensor) { return THPVariable_Wrap(tensor); }

    // C++ may change the elements, but a torch.Tensor can't come to stand for another tensor.
    struct Update {
        const Tensor& original;
        Tensor copy = original;
        operator Tensor&() { return copy; }
        [[gnu::noinline]] ~Update() noexcept(false) {
            if (!std::uncaught_exceptions() && !copy.is_same(original))
                throw std::invalid_argument("C++ assigned another tensor to an argument, which Python can't follow");
        }
    };
    [[gnu::noinline]] static Update update(void* object) { return {from_python(object)}; }
};

template <class T> struct Listed {
    static c10::ArrayRef<T> from_python(std::initializer_list<T> items) { return {items.begin(), items.size()}; }
    static c10::ArrayRef<T> from_python(const T& item) { return {&item, 1}; }
    template <class... Forms> static c10::ArrayRef<T> from_python(const std::variant<Forms...>& either) {
        return std::visit([](auto& form) { return from_python(form); }, either);
    }
    template <class List> static std::vector<T> to_python(const List& list) { return {list.begin(), list.end()}; }
};

}  // namespace ferrule_pytorch

template <> struct ferrule_converter<at::Tensor> : ferrule_pytorch::Wrapped<at::Tensor> {};
template <> struct ferrule_converter<at::TensorBase> : ferrule_pytorch::Wrapped<at::TensorBase> {};
template <class T> struct ferrule_converter<c10::ArrayRef<T>> : ferrule_pytorch::Listed<T> {};

template <class T> struct ferrule_converter<c10::IListRef<T>> : ferrule_pytorch::Listed<T> {
    static c10::IListRef<T> from_python(std::initializer_list<T> items) { return c10::ArrayRef<T>(items); }
};

template <class T> struct ferrule_converter<c10::OptionalArrayRef<T>> {
    template <class Items> static c10::OptionalArrayRef<T> from_python(const std::optional<Items>& items) {
        return items ? c10::OptionalArrayRef<T>(ferrule_pytorch::Listed<T>::from_python(*items)) : std::nullopt;
    }
    static std::optional<std::vector<T>> to_python(const c10::OptionalArrayRef<T>& list) {
        return list ? std::optional(list->vec()) : std::nullopt;
    }
};

template <class T> struct ferrule_converter<c10::List<T>> {
    static c10::List<T> from_python(const std::vector<T>& items) { return c10::List<T>(c10::ArrayRef<T>(items)); }
    static std::vector<T> to_python(const c10::List<T>& list) { return list.vec(); }
};

template <class T, unsigned N> struct ferrule_converter<c10::SmallVector<T, N>> : ferrule_pytorch::Listed<T> {
    static c10::SmallVector<T, N> from_python(const std::vector<T>& items) { return {items.begin(), items.end()}; }
};

template <class T> struct ferrule_converter<c10::complex<T>> {
    static c10::complex<T> from_python(std::complex<T> number) { return c10::complex<T>(number); }
    static std::complex<T> to_python(c10::complex<T> number) { return std::complex<T>(number); }
};

template <> struct ferrule_converter<c10::Scalar> {
    using Number = std::variant<bool, long, double, std::complex<double>>;
    static c10::Scalar from_python(const Number& number) {
        if (auto* real = std::get_if<double>(&number)) return *real;
        if (auto* whole = std::get_if<long>(&number)) return *whole;
        if (auto* truth = std::get_if<bool>(&number)) return *truth;
        return c10::complex<double>(std::get<3>(number));
    }
    static Number to_python(const c10::Scalar& scalar) {
        if (scalar.isBoolean()) return scalar.toBool();
        if (scalar.isComplex()) return std::complex<double>(scalar.toComplexDouble());
        return scalar.isFloatingPoint() ? Number(scalar.toDouble()) : Number(scalar.toLong());
    }
};

// A holder, such as torch::nn::Linear, is a shared_ptr to its module.
template <class Holder> requires torch::detail::is_module_holder<Holder>::value struct ferrule_converter<Holder> {
    using Shared = std::shared_ptr<typename Holder::ContainedType>;
    static Holder from_python(Shared module) { return Holder(std::move(module)); }
    static Shared to_python(const Holder& holder) { return holder ? holder.ptr() : nullptr; }
};
