// How one C++ type crosses, in both directions. Each family of types has a file of its own.
#pragma once
#include <cstring>
#include <memory>
#include <vector>

#include "instance.h"

namespace ferrule {

template <class T> T read_unaligned(const void* address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
}

template <class T> void write_unaligned(void* address, T value) { std::memcpy(address, &value, sizeof value); }

// How well an argument fits a parameter: lower is better, and ties are settled below `promotion`.
using Cost = int64_t;
constexpr Cost promotion = 1 << 10, conversion = 1 << 20, user_conversion = 1 << 30, last_resort = Cost(1) << 40;
constexpr Cost wrong_type = -1;
constexpr Cost wrong_value = -2;  // the type fits, so `load` can say what doesn't

// What the dispatchers handle without a virtual call.
enum class Shape : uint8_t { other, integer, real, text, object, boolean, none, unsigned_integer, inline_value };

// An argument, with any foreign scalar such as NumPy's already turned into a Python number.
struct Argument {
    PyObject* object;
    char scalar_kind;  // 'i', 'u' or 'f', if the scalar had a C type
    size_t scalar_size;
    bool has_no_rival;  // there is one overload, so the fit needn't look at each element
};

// The first few need no allocation.
class OwnedStack {
public:
    OwnedStack() = default;
    OwnedStack(const OwnedStack&) = delete;
    ~OwnedStack() {
        for (size_t i = 0; i < count_; ++i) Py_DECREF(first_[i]);
    }
    void push(PyObject* object) {
        count_ < std::size(first_) ? void(first_[count_++] = object) : void(rest_.emplace_back(object));
    }
    PyObject* back() const { return rest_.empty() ? first_[count_ - 1] : rest_.back().get(); }

private:
    size_t count_ = 0;
    PyObject* first_[4];
    std::vector<Owned> rest_;
};

// Objects made for one call.
struct Temporaries {
    // An argument that has to be brought up to date from its box after the call.
    struct Update {
        const Converter* converter;
        PyObject *target, *box;
    };

    OwnedStack objects;
    std::vector<Update> updates;
    std::vector<std::pair<Owned, char*>> elements;  // with the addresses that were loaded
    fr_slot slots[6];
    size_t slots_used = 0;

    // For the parts of an argument, which nothing needs after the call.
    fr_slot* allocate_slots(size_t count) {
        if (count > std::size(slots) - slots_used) return static_cast<fr_slot*>(allocate(count * sizeof(fr_slot)));
        return slots + std::exchange(slots_used, slots_used + count);
    }

    // Converting a later argument can run Python code that moves an element.
    void watch(PyObject* loaded) {
        if (is_instance(loaded) && UNLIKELY(as_instance(loaded)->flags & ANCHORED))
            elements.emplace_back(Py_NewRef(loaded), as_instance(loaded)->address);
    }

    // Aligned for any number.
    void* allocate(size_t size) {
        PyObject* bytes = add(PyBytes_FromStringAndSize(nullptr, std::max<size_t>(size, 2)));
        return bytes ? PyBytes_AS_STRING(bytes) : nullptr;
    }

    PyObject* add(PyObject* object) {
        if (object) objects.push(object);
        return object;
    }
};

struct Scratch {
    virtual ~Scratch() = default;
};

// The state of a result between `prepare` and `finish`.
struct Outcome {
    fr_slot* slots;
    PyObject* self;    // the first argument, if any
    Instance* target;  // what a Python subclass's __init__ fills in
    Owned made;
    std::unique_ptr<Scratch> scratch;

    Outcome(fr_slot* slots, PyObject* self, Instance* target = nullptr) : slots(slots), self(self), target(target) {}
};

struct Converter {
    Shape shape = Shape::other;  // as a parameter
    Shape result_shape = Shape::other;
    Shape step_shape = Shape::other;     // of the element, for one step of a loop
    PyTypeObject* exact_type = nullptr;  // what `shape` applies to
    long long lowest = 0, highest = 0;
    uint16_t refused_flags = 0;
    bool takes_callable = false;  // C++ may come to hold one during the call
    bool gives_opened = false;    // the result's `_open` gives what Python sees, once it has its owners
    bool asks_python = false;     // for its fit, which is slow
    bool borrows_buffer = false;  // `load_plain` uses a buffer without locking it
    Class* cls = nullptr;
    Cost tie = 0;
    const char* description = "this type";  // for errors about a part of a value
    enum class Family { other, integer, real, boolean, text, enumeration, object, lent } family = Family::other;

    virtual ~Converter() = default;

    // Runs no Python code.
    virtual Cost fit(const Argument&) const { return wrong_type; }
    // Loads what needs no temporary. It declines anything else, and never raises.
    virtual bool load_plain(PyObject*, fr_slot&) const { return false; }
    // Takes what `load_plain` declined although the type fits: loads it, or raises.
    // `object` is replaced by the temporary that the slot points into, if there is one.
    virtual bool load_rest(PyObject*& object, fr_slot&, Temporaries&) const {
        PyErr_Format(PyExc_TypeError, "a %s can't be passed here", Py_TYPE(object)->tp_name);
        return false;
    }
    // Like `load_plain`, for a slot that is used up before any Python code can run.
    virtual bool load_briefly(PyObject* object, fr_slot& slot, Temporaries&) const { return load_plain(object, slot); }
    // Whether a converting constructor may make the argument.
    virtual bool takes_temporary() const { return false; }

    virtual bool prepare(Outcome&) const { return true; }
    virtual PyObject* finish(Outcome&) const { Py_RETURN_NONE; }

    // After the call: copies what C++ left in `box` to `target`, and gives the new value.
    virtual PyObject* update(PyObject*, PyObject*) const { Py_UNREACHABLE(); }

    // Direct access, for numbers only. The address need not be aligned.
    virtual PyObject* read(const void*) const { Py_UNREACHABLE(); }
    virtual void write(void*, const fr_slot&) const { Py_UNREACHABLE(); }
    // The same for arrays. Reading gives a list. Writing stops at the first item that needs care, and says where.
    virtual PyObject* read_many(const void*, size_t) const { Py_UNREACHABLE(); }
    virtual size_t write_many(void*, PyObject* const*, size_t) const { return 0; }
};

// For a value of exactly the expected type. `Wanted` is a Converter, or a Parameter that repeats its members.
// The caller may know its shape.
template <Shape known = Shape::other, class Wanted>
ALWAYS_INLINE bool load_exact(const Wanted& parameter, PyObject* object, fr_slot& slot) {
    if (UNLIKELY(Py_TYPE(object) != parameter.exact_type)) return false;
    Shape shape = known == Shape::other ? parameter.shape : known;
    if (shape == Shape::integer) {
        long long value;
        if (!read_small_int(object, value)) return false;
        slot.fr_int = value;
        return LIKELY(parameter.lowest <= value && value <= parameter.highest);
    }
    if (shape == Shape::real) {
        slot.fr_real = PyFloat_AS_DOUBLE(object);
        return LIKELY((slot.fr_int & INT64_MAX) <= parameter.highest);
    }
    if (shape == Shape::object) {
        Instance* self = as_instance(object);
        slot.fr_ptr = self->address;
        return LIKELY(self->address && !(self->flags & parameter.refused_flags) && self->checked >= closings);
    }
    if (shape == Shape::text) {
        return LIKELY(read_utf8(object, slot.fr_ptr, slot.fr_size));
    }
    slot.fr_int = object == Py_True;
    return true;
}

// Converters live as long as the process, and Python holds them by address.
inline PyObject* publish(Converter* converter) { return PyLong_FromVoidPtr(converter); }

// The fr_text_sink that makes a str.
void* decode_text(const void* data, size_t count, size_t width);

// Fills `argument` from `object`. False means that an error is set.
bool normalise(PyObject* object, Argument& argument, Temporaries& temporaries);

// The cost with one user-defined conversion allowed, and the load that goes with it.
Cost fit_implicitly(const Converter& converter, const Argument& argument);
// The constructor that is the way for any value of the argument's type that it can take, if there is one.
const struct Overload* usual_conversion(const Converter& converter, const Argument& argument);
bool load_directly(const Converter& converter, PyObject*& object, fr_slot& slot, Temporaries& temporaries);
bool load_implicitly(const Converter& converter, Argument& argument, fr_slot& slot, Temporaries& temporaries);

// The whole way for a single value, as in an assignment. `value` may be replaced, as in `load_rest`.
bool load_value(const Converter& converter, PyObject*& value, fr_slot& slot, Temporaries& temporaries,
                const char* expected);

// Whether its type is one of a preset's `python_types`. Then it is no list and no number.
bool stands_for_cpp_object(PyObject* object);

// The function in a class's `__accepts__` that makes one from `object`, or null. Then the load that goes with it.
PyObject* acceptor_of(PyTypeObject* type, PyObject* object);
bool load_accepted(const Converter& converter, PyObject*& object, fr_slot& slot, Temporaries& temporaries);
constexpr Cost accepted = 8 * promotion;

// The address of a pybind11 object as a `cls`, or null. It never raises.
void* address_through_conduit(PyObject* object, Class* cls);

// Raises if an Instance in `loaded`, which may be nested tuples, was closed since it was loaded.
bool check_still_live(PyObject* loaded);
bool check_unmoved(const Temporaries& temporaries, size_t first = 0);

// Puts something in front of the message of the error that is set. `format` takes %R, then %U. Gives false.
bool add_context(const char* format, PyObject* subject);

// The C++ object behind a Python exception that stands for one, or else `object`.
PyObject* unwrap_exception(PyObject* object);
PyObject* wrap_if_exception(PyObject* result);

}  // namespace ferrule
