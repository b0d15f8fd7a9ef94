// Works out which Python objects own the memory that something may point into.
#pragma once
#include <algorithm>
#include <map>

#include "instance.h"

namespace ferrule {

// What an object holds because C++ may have stored it.
// Not a dict, which the collector could clear before its keeper's destructor has run.
struct Kept {
    // Null and the start of an object's memory, or the place and the purpose for which it is the latest.
    using Key = std::pair<const void*, const void*>;
    std::map<Key, PyObject*> objects;
};

// For what is stored in an object that Python doesn't own, and whose end it therefore never sees.
extern Kept& kept_for_ever;

// Whether `address` lies in the object's own bytes, or just past them.
bool is_inside(const char* address, PyObject* object);

// The same, without just past.
bool holds_byte(const char* address, PyObject* object);

// A set of owners. Holds no references.
class Roots {
public:
    void add(PyObject* root) {
        if (root == Py_None || (count_ < searched && contains(root))) return;
        if (count_ < std::size(first_))
            first_[count_] = root;
        else
            rest_.push_back(root);
        ++count_;
    }

    void add_owners(Instance* self);
    // What the pointers inside `object` may lead to.
    void add_contents(PyObject* object);
    // What owns the memory of `object` itself.
    void add_owner_of(PyObject* object);
    // What `result` may point into, given that it came from `object`.
    void add_source(PyObject* object, Instance* result);
    // What was last stored in the `size` bytes at `place`. True if `result` is a view of one such object, and so needs
    // nothing else.
    bool add_replaceable(Instance* source, const char* place, size_t size, Instance* result);

    void add_stored_around(Instance* source, const char* address);

    size_t size() const { return count_; }
    PyObject* operator[](size_t i) const { return i < std::size(first_) ? first_[i] : rest_[i - std::size(first_)]; }

    bool contains(PyObject* root) const {
        for (size_t i = 0; i < count_; ++i)
            if ((*this)[i] == root) return true;
        return false;
    }

    // None, the only root, or a tuple.
    PyObject* pack() const;

private:
    static constexpr size_t searched = 64;  // past this a duplicate is cheaper than looking for it
    size_t count_ = 0;
    PyObject* first_[4];
    std::vector<PyObject*> rest_;
};

}  // namespace ferrule
