// Eigen's dense types as memory with four figures: rows, columns, and the step between rows and between columns.
#pragma once
#include <Eigen/Core>
#include <stdexcept>

namespace ferrule_eigen {

using Eigen::Dynamic;

template <int Outer, int Inner> auto stride(Eigen::Stride<Outer, Inner>*, long outer, long inner) {
    return Eigen::Stride<Outer, Inner>(Outer == Dynamic ? outer : Outer, Inner == Dynamic ? inner : Inner);
}
template <int N> auto stride(Eigen::OuterStride<N>*, long outer, long) { return Eigen::OuterStride<N>(N == Dynamic ? outer : N); }
template <int N> auto stride(Eigen::InnerStride<N>*, long, long inner) { return Eigen::InnerStride<N>(N == Dynamic ? inner : N); }

template <class Dense, int Options = 0, class Stride = Eigen::Stride<Dynamic, Dynamic>>
Eigen::Map<Dense, Options, Stride> map(void* data, const long* figures) {
    long outer = figures[Dense::IsRowMajor ? 2 : 3], inner = figures[Dense::IsRowMajor ? 3 : 2];
    auto* scalars = static_cast<typename Dense::Scalar*>(data);
    return {scalars, figures[0], figures[1], stride(static_cast<Stride*>(nullptr), outer, inner)};
}

struct Copied {
    template <class Dense, class Give> static void to_python(const Dense& value, Give give) {
        const auto& plain = value.eval();
        bool by_rows = Dense::IsRowMajor;
        give(plain.data(), plain.size() * sizeof(*plain.data()), {plain.rows(), plain.cols(), by_rows});
    }
};

struct Viewed {
    template <class View, class Give> static void to_python(const View& value, Give give) {
        Copied::to_python(typename View::PlainObject(value), give);
    }
};

template <class Dense> struct Owning : Copied {
    static Dense from_python(void* data, const long* figures) { return map<Dense>(data, figures); }

    // For a non-const reference: a copy that is written back when the call ends.
    struct Update {
        Eigen::Map<Dense, 0, Eigen::Stride<Dynamic, Dynamic>> target;
        Dense copy = target;

        operator Dense&() { return copy; }
        ~Update() noexcept(false) {
            if (std::uncaught_exceptions()) return;
            if (copy.rows() != target.rows() || copy.cols() != target.cols())
                throw std::length_error("C++ resized the matrix, which an array can't follow: pass one of the final shape");
            target = copy;
        }
    };
    static Update update(void* data, const long* figures) { return {map<Dense>(data, figures)}; }
};

// For a non-const reference to a view.
template <class View> struct Held {
    View view;
    operator View&() { return view; }
};

}  // namespace ferrule_eigen

template <class T> struct ferrule_converter;

template <class Scalar, int... N>
struct ferrule_converter<Eigen::Matrix<Scalar, N...>> : ferrule_eigen::Owning<Eigen::Matrix<Scalar, N...>> {};
template <class Scalar, int... N>
struct ferrule_converter<Eigen::Array<Scalar, N...>> : ferrule_eigen::Owning<Eigen::Array<Scalar, N...>> {};

template <template <class, int, class> class Kind, class Dense, int Options, class Stride>
struct ferrule_converter<Kind<Dense, Options, Stride>> : ferrule_eigen::Viewed {
    using View = Kind<Dense, Options, Stride>;

    static View from_python(void* data, const long* figures) {
        auto mapped = ferrule_eigen::map<Dense, Options, Stride>(data, figures);
        return View(mapped);
    }
    static ferrule_eigen::Held<View> update(void* data, const long* figures) { return {from_python(data, figures)}; }
};
