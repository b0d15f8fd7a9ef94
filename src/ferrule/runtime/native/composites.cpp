// Sequences, sets, maps, tuples, optionals and variants.
// An argument becomes a tree of slots before any C++ runs, so a wrong element leaves nothing behind.
#include "composites.h"

#include "buffers.h"
#include "frames.h"
#include "parts.h"

namespace ferrule {
namespace {

PyObject* mapping_type() {
    static PyObject* type = nullptr;
    if (!type)
        if (Owned abc{PyImport_ImportModule("collections.abc")}) type = PyObject_GetAttrString(abc, "Mapping");
    return type;
}

bool is_mapping(PyObject* object) {
    if (PyDict_Check(object) || PyList_Check(object) || PyTuple_Check(object)) return PyDict_Check(object);
    return PyMapping_Check(object) && mapping_type() && PyObject_IsInstance(object, mapping_type()) > 0;
}

// Something that can be gone through twice: once to choose the overload, and once to convert it.
bool is_collection(PyObject* object) {
    if (PyList_Check(object) || PyTuple_Check(object) || PyAnySet_Check(object)) return true;
    if (PyUnicode_Check(object) || PyType_Check(object) || !Py_TYPE(object)->tp_iter || PyIter_Check(object) ||
        stands_for_cpp_object(object))
        return false;
    PySequenceMethods* sequence = Py_TYPE(object)->tp_as_sequence;
    return sequence && sequence->sq_length && !is_mapping(object);
}

bool at_item(Py_ssize_t index) {
    Owned number(make_int(index));
    return number && add_context("item %R: %U", number);
}

// Sets and dicts can't hold a list or a set.
PyObject* hashable(PyObject* object) {
    if (PySet_CheckExact(object)) return PyFrozenSet_New(object);
    if (!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) return Py_NewRef(object);
    Owned tuple(PyTuple_New(Py_SIZE(object)));
    for (Py_ssize_t i = 0; tuple && i < Py_SIZE(object); ++i) {
        PyObject* item = hashable(PySequence_Fast_GET_ITEM(object, i));
        if (!item) return nullptr;
        PyTuple_SET_ITEM(tuple.get(), i, item);
    }
    return tuple.release();
}

class Collector final : public PartTaker<fr_builder>, public Scratch {
public:
    using PartTaker::PartTaker;
    Owned parts{PyList_New(0)};

    __attribute__((flatten)) fr_slot* fr_next(int child) override { return PartTaker::fr_next(child); }

    void fr_expect(fr_size_t count) override {
        regain_gil();
        has_failed = !(parts = Owned(create_empty_list(count)));
    }

    void fr_numbers(const void* data, fr_size_t count) override {
        regain_gil();
        has_failed = !(parts = Owned(children_[0]->read_many(data, count)));
    }

private:
    void before_part() override { regain_gil(); }
    bool take(PyObject* part) override { return parts && append_to_list(parts, part); }
};

struct Composite final : Converter {
    enum Kind : char { list = 'l', set = 's', dict = 'd', tuple = 't', optional = 'o', variant = 'v' } kind;
    Converters children;
    Py_ssize_t length;     // that a list must have, or `unknown`
    Py_ssize_t item_size;  // of a list of numbers, which crosses as a C array; else zero
    char item_kind;

    const Converter& child_at(size_t i) const { return *children[kind == tuple ? i : kind == dict ? i % 2 : 0]; }

    // A list or a tuple. For a dict, its keys and values in turn.
    PyObject* parts_of(PyObject* object) const {
        if (kind != dict)
            return PyList_CheckExact(object) || PyTuple_CheckExact(object) ? Py_NewRef(object)
                                                                           : PySequence_List(object);
        Owned items(PyDict_CheckExact(object) ? Py_NewRef(object)
                                              : PyObject_CallOneArg(as_object(&PyDict_Type), object));
        PyObject *flat = items ? PyTuple_New(2 * PyDict_GET_SIZE(items.get())) : nullptr, *key, *value;
        for (Py_ssize_t at = 0, i = 0; flat && i < PyTuple_GET_SIZE(flat) && PyDict_Next(items, &at, &key, &value);
             i += 2) {
            PyTuple_SET_ITEM(flat, i, Py_NewRef(key));
            PyTuple_SET_ITEM(flat, i + 1, Py_NewRef(value));
        }
        return flat;
    }

    bool is_dense_buffer(PyObject* object) const {
        return item_size && Py_TYPE(object)->tp_as_buffer && has_elements_of(object, item_kind, item_size);
    }

    Py_ssize_t best_alternative(PyObject* object, Cost& best) const {
        Py_ssize_t chosen = -1;
        best = wrong_type;
        for (size_t i = 0; i < children.size() && best; ++i) {
            if (children[i]->asks_python && 0 <= best && best < promotion) continue;
            Cost cost = fit_part(*children[i], object);
            if (cost == wrong_type || (best >= 0 && (cost < 0 || cost >= best))) continue;
            best = cost, chosen = i;
        }
        return chosen;
    }

    Cost fit(const Argument& argument) const override {
        PyObject* object = argument.object;
        Cost worst = 0;
        if (kind == optional)
            return object == Py_None ? 0 : (worst = fit_part(*children[0], object)) < 0 ? worst : worst + 1;
        if (kind == variant) return best_alternative(object, worst), worst < 0 ? worst : worst + 1;
        if (is_dense_buffer(object)) return 4;
        if (kind == dict ? !is_mapping(object) : !is_collection(object)) return wrong_type;
        if (PyBytes_Check(object) && item_size != 1) return wrong_type;
        if (kind == tuple && !PyTuple_Check(object) && !PyList_Check(object)) return wrong_type;
        bool is_natural = kind == dict || (kind == set     ? PyAnySet_Check(object)
                                           : kind == tuple ? PyTuple_Check(object)
                                                           : PyList_Check(object));
        if (argument.has_no_rival) return 4;  // loading will find what is wrong
        Owned parts(parts_of(object));
        if (!parts) return PyErr_Clear(), wrong_value;
        if (length != unknown && PySequence_Fast_GET_SIZE(parts.get()) != length) return wrong_value;
        for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(parts.get()); ++i) {
            Cost cost = fit_part(child_at(i), Owned(Py_NewRef(PySequence_Fast_GET_ITEM(parts.get(), i))));
            if (cost < 0) return wrong_value;
            worst = std::max(worst, cost);
        }
        return worst + (is_natural ? 4 : 8);
    }

    bool check_length(Py_ssize_t count) const {
        return length == unknown || count == length ||
               PyErr_Format(kind == tuple ? PyExc_TypeError : PyExc_ValueError, "expected %zd items, got %zd", length,
                            count);
    }

    static ALWAYS_INLINE bool load_simply(const Converter& converter, PyObject* object, fr_slot& slot) {
        return (converter.shape != Shape::other && load_exact(converter, object, slot)) ||
               converter.load_plain(object, slot);
    }

    // `held` gets whatever the slot points into.
    static bool load_part(const Converter& converter, PyObject* object, fr_slot& slot, Temporaries& temporaries,
                          PyObject*& held) {
        held = object;
        if (!converter.load_plain(object, slot) &&
            !load_value(converter, held, slot, temporaries, converter.description))
            return false;
        return temporaries.watch(held), true;
    }

    bool load_one(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const {
        Cost cost;
        Py_ssize_t chosen = kind == variant ? best_alternative(object, cost) : 0;
        slot.fr_size = kind == variant ? chosen : object != Py_None;
        if (chosen < 0) return Converter::load_rest(object, slot, temporaries);
        if (kind == optional && object == Py_None) return true;
        slot.fr_ptr = temporaries.allocate_slots(1);
        return slot.fr_ptr && load_part(*children[chosen], object, fr_at(slot, 0), temporaries, object);
    }

    bool load_numbers(PyObject*& object, PyObject* parts, fr_slot& slot, Temporaries& temporaries) const {
        Py_ssize_t count = slot.fr_size;
        if (!(slot.fr_ptr = temporaries.allocate(count * item_size))) return false;
        object = temporaries.objects.back();
        auto* target = static_cast<char*>(slot.fr_ptr);
        for (Py_ssize_t i = 0; (i += children[0]->write_many(target + i * item_size, PySequence_Fast_ITEMS(parts) + i,
                                                             count - i)) < count;
             ++i) {
            Owned item(Py_NewRef(PySequence_Fast_GET_ITEM(parts, i)));
            PyObject* held;
            fr_slot number;
            Temporaries own;
            if (!load_part(*children[0], item, number, own, held)) return at_item(i);
            if (PySequence_Fast_GET_SIZE(parts) != count)
                return PyErr_Format(PyExc_RuntimeError, "the list changed size during the call");
            children[0]->write(target + i * item_size, number);
        }
        return true;
    }

    // The parts needn't be copied out first, or held.
    bool load_briefly(PyObject* object, fr_slot& slot, Temporaries& temporaries) const override {
        bool is_dict = kind == dict && PyDict_CheckExact(object);
        if (!is_dict && (kind != list || item_size || length != unknown || !PyList_CheckExact(object))) return false;
        const Converter &first = *children.front(), &last = *children.back();
        if (first.shape == Shape::other || last.shape == Shape::other) return false;
        size_t count = slot.fr_size = is_dict ? 2 * PyDict_GET_SIZE(object) : PyList_GET_SIZE(object);
        fr_slot* next = temporaries.allocate_slots(count);
        if (!(slot.fr_ptr = next)) return PyErr_Clear(), false;
        PyObject *key, *value;
        for (Py_ssize_t at = 0; is_dict && PyDict_Next(object, &at, &key, &value); next += 2)
            if (!load_exact(first, key, next[0]) || !load_exact(last, value, next[1])) return false;
        for (size_t i = 0; !is_dict && i < count; ++i)
            if (!load_exact(first, PyList_GET_ITEM(object, i), next[i])) return false;
        return true;
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        if (kind == optional || kind == variant) return load_one(object, slot, temporaries);
        if (is_dense_buffer(object)) {
            if (!(object = temporaries.add(lock_buffer(object)))) return false;
            if (!has_elements_of(buffer_of(object), item_kind, item_size))
                return PyErr_Format(PyExc_BufferError, "the buffer changed its element type during the call");
            slot.fr_ptr = buffer_of(object).buf;
            return check_length(slot.fr_size = buffer_of(object).len / item_size);
        }
        PyObject* parts = temporaries.add(parts_of(object));
        // Converting an item can run Python code, which could change a list.
        if (parts && !item_size && !PyTuple_CheckExact(parts)) parts = temporaries.add(PyList_AsTuple(parts));
        if (!parts || !check_length(PySequence_Fast_GET_SIZE(parts))) return false;
        Py_ssize_t count = slot.fr_size = PySequence_Fast_GET_SIZE(parts);
        if (item_size) return load_numbers(object, parts, slot, temporaries);

        if (!(slot.fr_ptr = temporaries.allocate_slots(count))) return false;
        Py_ssize_t i = 0;
        while (i < count && load_simply(child_at(i), PyTuple_GET_ITEM(parts, i), fr_at(slot, i)))
            temporaries.watch(PyTuple_GET_ITEM(parts, i++));
        if (i == count) return (object = parts);
        if (!(object = temporaries.add(PyTuple_New(count)))) return false;
        PyObject_GC_UnTrack(object);  // or Python code could come across it half filled
        for (Py_ssize_t done = 0; done < i; ++done)
            PyTuple_SET_ITEM(object, done, Py_NewRef(PyTuple_GET_ITEM(parts, done)));
        for (; i < count; ++i) {
            PyObject* held;
            if (!load_part(child_at(i), PyTuple_GET_ITEM(parts, i), fr_at(slot, i), temporaries, held))
                return kind != dict ? at_item(i)
                                    : add_context(i % 2 ? "the value for %.80R: %U" : "key %.80R: %U",
                                                  PyTuple_GET_ITEM(parts, i & ~1));
            PyTuple_SET_ITEM(object, i, Py_NewRef(held));
        }
        return true;
    }

    bool prepare(Outcome& outcome) const override {
        auto* collector = new Collector(children);
        outcome.scratch.reset(collector);
        outcome.slots->fr_ptr = static_cast<fr_builder*>(collector);
        return collector->parts;
    }

    PyObject* finish(Outcome& outcome) const override {
        auto& collector = static_cast<Collector&>(*outcome.scratch);
        if (!collector.finish_part()) return nullptr;
        PyObject* parts = collector.parts;
        Py_ssize_t count = PyList_GET_SIZE(parts);
        if (kind == list) return collector.parts.release();
        if (kind == tuple) return PyList_AsTuple(parts);
        if (kind == optional || kind == variant) return Py_NewRef(count ? PyList_GET_ITEM(parts, 0) : Py_None);
        Owned whole(kind == set ? PySet_New(nullptr) : PyDict_New());
        for (Py_ssize_t i = 0; whole && i < count; i += kind == dict ? 2 : 1) {
            Owned key(hashable(PyList_GET_ITEM(parts, i)));
            if (!key ||
                (kind == set ? PySet_Add(whole, key) : PyDict_SetItem(whole, key, PyList_GET_ITEM(parts, i + 1))))
                return nullptr;
        }
        return whole.release();
    }
};

// (kind, length, item kind, item size, children...)
PyObject* composite_converter(PyObject*, PyObject* args) {
    Composite spec;
    int kind;
    Owned head(PyTuple_GetSlice(args, 0, 4));
    if (!head || !PyArg_ParseTuple(head, "Cnbn", &kind, &spec.length, &spec.item_kind, &spec.item_size) ||
        !parse_converters(args, 4, spec.children))
        return nullptr;
    for (const Converter* child : spec.children) spec.takes_callable |= child->takes_callable;
    spec.kind = static_cast<Composite::Kind>(kind);
    spec.description = kind == 'd'   ? "a dict"
                       : kind == 't' ? "a tuple"
                       : kind == 'o' ? spec.children[0]->description
                       : kind == 'v' ? "any of the variant's types"
                                     : "a list";
    return publish(new Composite(std::move(spec)));
}

PyMethodDef makers[] = {{"composite", composite_converter, METH_VARARGS, nullptr}, {}};

}  // namespace

bool parse_converters(PyObject* args, Py_ssize_t first, Converters& converters) {
    converters.resize(PyTuple_GET_SIZE(args) - first);
    for (size_t i = 0; i < converters.size(); ++i)
        if (!parse_address(PyTuple_GET_ITEM(args, first + i), &converters[i])) return false;
    return true;
}

Cost fit_part(const Converter& converter, PyObject* object) {
    Argument argument{object};
    Cost cost = converter.fit(argument);
    if (cost != wrong_type || (PyList_CheckExact(object) && !converter.takes_temporary())) return cost;
    Temporaries temporaries;
    if (!normalise(object, argument, temporaries)) return PyErr_Clear(), wrong_type;
    if (argument.object != object) cost = converter.fit(argument);
    return cost == wrong_type ? fit_implicitly(converter, argument) : cost;
}

bool init_composites(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
