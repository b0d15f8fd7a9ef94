// A callable with its overloads, and the ladder of dispatchers that call it.
#pragma once
#include "converter.h"
#include "lifetimes.h"

namespace ferrule {

struct Frame;

constexpr size_t most_parameters = 64;  // one bit each in slot 0

// The first members repeat the converter's, so that the dispatchers follow no pointer.
struct Parameter {
    PyTypeObject* exact_type;
    long long lowest, highest;
    Shape shape;
    uint16_t refused_flags;
    Hold hold;
    bool lends;         // the result may point into it
    bool owns_default;  // a temporary made for its default is left in its slot
    bool skippable;     // its default can be spelled outside the declaration
    const Converter* converter;
    PyObject* name;
    mutable PyTypeObject* converted_type;  // one of Python's own, that a constructor is known to convert for it
    mutable const Overload* conversion;    // that constructor
};

enum class Role : uint8_t { function, method, constructor };

struct Overload {
    std::vector<Parameter> parameters;
    const Converter* result;
    size_t required;
    std::vector<fr_thunk> thunks;      // by the number of arguments; null where C++ has none
    std::vector<fr_thunk> gap_thunks;  // likewise, but these fill in the defaults that are left out
    Role role;
    bool result_borrows;
    bool has_lifetimes;
    bool keeps_subclasses;  // which doesn't stop it being lean, for arguments of their exact types
    bool is_noexcept;
    const size_t* releases_gil;  // if what it points to isn't zero
    PyObject* name;
    bool transfers;
    bool owns_defaults;
    bool is_lean;         // it holds nothing, and its result borrows from one argument at most
    int lender;           // that one, or -1
    Shape direct_result;  // `other` unless the GIL can stay, and the result needs no converter
    bool needs_frame;     // C++ may come to hold a callback during the call
};

// Which argument goes to which parameter.
struct Arrangement {
    uint8_t source[most_parameters];  // by parameter, where its bit in `given` is set
    uint64_t given;
    fr_thunk thunk;
};

// How the keywords of the last call that had any were placed.
struct Keywords {
    Owned names;
    size_t positional;
    bool are_in_order;  // so they could have been given by position
    Arrangement arrangement;
};

// The overload that won for arguments of these types, whatever their values.
struct Choice {
    static constexpr size_t most_arguments = 6;
    const Overload* overload = nullptr;
    size_t count = SIZE_MAX;
    PyTypeObject* types[most_arguments];
};

struct Signatures {
    std::vector<Overload> overloads;
    bool only_one;
    Choice choices[4];
    size_t next_choice = 0;
    Keywords keywords;  // if there is only one overload
};

// A module object, so that CPython shows the builtin that holds it as a function, not a method.
// It lives as long as the process.
struct Function {
    PyObject_HEAD
    void* module_fields[30];  // CPython doesn't publish their size: 3.11 has 5, and 3.15 has 11
    // What the simple dispatchers need, from the overload that they expect.
    const Overload* expected;
    fr_thunk thunk;
    Class* result_class;
    const Parameter* parameters;

    PyMethodDef definition;
    fr_method* method;       // null unless it is called through a method descriptor
    Signatures* signatures;  // null until the first call
    PyObject* source;        // the Python half: describes overloads and words errors
    bool is_operator;        // gives NotImplemented for arguments of the wrong type
};

using FreeCall = PyObject* (*)(Function*, PyObject* const*, Py_ssize_t, PyObject*);
using MethodCall = PyObject* (*)(PyObject*, PyObject* const*, Py_ssize_t, PyObject*, Function*);

inline PyObject* call_free(Function* function, PyObject* const* args, Py_ssize_t count, PyObject* names) {
    return reinterpret_cast<FreeCall>(reinterpret_cast<void (*)()>(function->definition.ml_meth))(function, args, count,
                                                                                                  names);
}

inline PyObject* call_method(Function* function, PyObject* self, PyObject* const* args, Py_ssize_t count,
                             PyObject* names = nullptr) {
    return reinterpret_cast<MethodCall>(as_method(function->method->fr_call))(self, args, count, names, function);
}

// `O&` converters: from a Function, or None; and from a bound method's descriptor, or anything else for null.
int parse_function(PyObject* object, void* target);
int parse_method(PyObject* object, void* target);

// Null unless it is a bound function.
Function* function_behind(PyObject* builtin);

// Reads the overloads from the table, once. Null means that an error is set.
Signatures* signatures_of(Function* function);

// The middle rung, which a function starts on.
PyObject* plain_free(Function* function, PyObject* const* args, Py_ssize_t count, PyObject* names);
PyObject* plain_method(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names, Function* function);

// Installs the fastest dispatcher that the overloads allow.
void choose_dispatcher(Function* function);

// Puts first the overload that wins when `count` arguments have its parameters' exact types.
void specialise(Function* function, const Overload& overload, size_t count);

// The arguments of one call, as CPython passes them. `self` may be null.
struct Call {
    PyObject* self;
    PyObject* const* args;
    size_t count;
    PyObject* names;

    size_t positional() const { return count + (self != nullptr); }
    size_t total() const { return positional() + (names ? PyTuple_GET_SIZE(names) : 0); }
    PyObject* operator[](size_t i) const { return !self ? args[i] : i ? args[i - 1] : self; }
};

bool arrange(const Overload& overload, const Call& call, Arrangement& arrangement);

// Of the overload that fits best. An error may be set.
bool needs_user_conversion(Function* function, const Call& call);

// The top rung handles every call. The rungs below fall back to it before they have any effect.
PyObject* call_general(Function* function, const Call& call, Instance* target = nullptr);

// Says which call and which argument the error that is set is about. Gives null.
PyObject* locate_error(Function* function, const Parameter& parameter);

// Makes the call, once the slots are loaded. `arguments` has the object behind each parameter.
PyObject* invoke(Function* function, const Overload& overload, fr_thunk thunk, fr_slot* slots, PyObject** arguments,
                 Instance* target = nullptr, Temporaries* temporaries = nullptr);

// The same for a lean overload. `first` and `lender` are arguments, or null.
PyObject* invoke_lean(Function* function, Frame& frame, fr_thunk thunk, fr_slot* slots, PyObject* first,
                      PyObject* lender);

// A field or an element of `whole`, through the converter for a reference to it.
ALWAYS_INLINE PyObject* view_of_part(Instance* whole, const Converter& converter, char* address) {
    fr_slot slot;
    slot.fr_ptr = address;
    Outcome outcome(&slot, as_object(whole));
    PyObject *view = converter.finish(outcome), *owners = whole->is_root() ? as_object(whole) : whole->owners_field();
    if (LIKELY(view && owners)) set_owners(as_instance(view), Py_NewRef(owners));
    return view;
}

bool construct_in(Instance* target, Function* constructor, PyObject* args, PyObject* kwargs);

// Sets the Python error for the C++ exception being handled, and gives null.
PyObject* raise_current_exception(PyObject* source);

}  // namespace ferrule
