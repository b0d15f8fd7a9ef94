// Values that are made of parts.
#pragma once
#include "compounds.h"
#include "converter.h"

namespace ferrule {

using Converters = std::vector<const Converter*>;

// Reads the converters among a maker's arguments, from `first` on.
bool parse_converters(PyObject* args, Py_ssize_t first, Converters& converters);

// The fit of a part, with foreign scalars and one implicit conversion allowed.
Cost fit_part(const Converter& converter, PyObject* object);

// Converts the parts that generated code hands over. `Sink` is fr_builder, or an interface that extends it.
template <class Sink> class PartTaker : public Sink {
public:
    explicit PartTaker(const Converters& children) : children_(children) {}
    virtual ~PartTaker() = default;

    fr_slot* fr_next(int child) override {
        before_part();
        if (!finish_part()) return nullptr;
        open_ = children_[child];
        if (open_->result_shape == Shape::integer || open_->result_shape == Shape::real) return slots_;
        if (open_->result_shape == Shape::text) return slots_->fr_ptr = reinterpret_cast<void*>(decode_text), slots_;
        drop_open_part();
        has_failed = !open_->prepare(outcome_);
        return has_failed ? nullptr : slots_;
    }

    ALWAYS_INLINE bool finish_part() {
        if (has_failed || !open_) return !has_failed;
        PyObject* part = make_part(*std::exchange(open_, nullptr));
        has_failed = !part || !take(part);
        return !has_failed;
    }

    bool has_failed = false;

protected:
    void drop_open_part() { outcome_.scratch.reset(), outcome_.made = Owned(); }
    virtual void before_part() {}
    // Takes over the reference.
    virtual bool take(PyObject* part) = 0;

    const Converters& children_;

private:
    ALWAYS_INLINE PyObject* make_part(const Converter& converter) {
        if (converter.result_shape == Shape::integer) return make_int(slots_->fr_int);
        if (converter.result_shape == Shape::real) return make_float(slots_->fr_real);
        if (converter.result_shape == Shape::text) return static_cast<PyObject*>(slots_->fr_ptr);
        PyObject* part = converter.finish(outcome_);
        return part ? wrap_if_exception(part) : nullptr;
    }

    const Converter* open_ = nullptr;
    fr_slot slots_[2];
    Outcome outcome_{slots_, nullptr};
};

}  // namespace ferrule
