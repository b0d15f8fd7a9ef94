// Finds out whether a view still leads to live memory, and says why not.
#include <map>
#include <memory>

#include "elements.h"
#include "ownership.h"

namespace ferrule {

uint32_t closings = 1;

namespace {

// A node from malloc could take the block that was just freed, and then no address would ever come again.
// libc++ has no std::pmr before version 16.
template <class Node> struct NodeAllocator {
    using value_type = Node;
    static constexpr size_t nodes_per_chunk = 128;
    static inline void* free_list;

    NodeAllocator() = default;
    template <class Other> NodeAllocator(const NodeAllocator<Other>&) {}
    bool operator==(const NodeAllocator&) const { return true; }
    bool operator!=(const NodeAllocator&) const { return false; }

    // A map asks for one node at a time.
    Node* allocate(size_t) {
        if (!free_list) {
            Node* chunk = std::allocator<Node>().allocate(nodes_per_chunk);
            for (size_t i = 0; i < nodes_per_chunk; ++i) deallocate(chunk + i, 1);
        }
        return static_cast<Node*>(std::exchange(free_list, *static_cast<void**>(free_list)));
    }
    void deallocate(Node* node, size_t) { *reinterpret_cast<void**>(node) = std::exchange(free_list, node); }
};

// Memory that was given up, and when. Allocators reuse addresses, so it grows no larger than the heap did.
class Ranges {
public:
    void add(const char* start, size_t size, size_t largest_view) {
        const char* end = start + std::max<size_t>(size, 1);
        if (closings < always_valid - 1) ++closings;
        if (last_ == ranges_.end() || last_->first != start || last_->second.end != end) {
            split_at(start), split_at(end);
            last_ = ranges_.emplace_hint(ranges_.erase(ranges_.lower_bound(start), ranges_.lower_bound(end)), start,
                                         Range{});
        }
        last_->second = {end, closings, largest_view};
    }

    bool have_ended(Instance* view) const {
        auto after = ranges_.upper_bound(view->address);
        if (after == ranges_.begin()) return false;
        const Range& range = std::prev(after)->second;
        return view->address < range.end && range.when > view->checked && view->cls()->size <= range.largest_view;
    }

private:
    struct Range {
        const char* end;
        uint32_t when;
        size_t largest_view;
    };

    // Cuts the range that spans `point`, if there is one, in two.
    void split_at(const char* point) {
        auto after = ranges_.lower_bound(point);
        if (after == ranges_.begin() || std::prev(after)->second.end <= point) return;
        Range& range = std::prev(after)->second;
        ranges_.emplace(point, range);
        range.end = point;
    }

    // Disjoint, by their starts.
    std::map<const char*, Range, std::less<const char*>, NodeAllocator<std::pair<const char* const, Range>>> ranges_;
    decltype(ranges_)::iterator last_ = ranges_.end();
};

Ranges &freed = *new Ranges, &emptied = *new Ranges;

void invalidate(Instance* self) {
    self->need_extra();
    self->address = nullptr;
    self->flags |= CLOSED;
}

}  // namespace

void note_freed(const char* start, size_t size) { freed.add(start, size, SIZE_MAX); }
void note_emptied(const char* part, size_t size) { emptied.add(part, size, size); }

bool revalidate(Instance* self) {
    if (self->flags & ANCHORED) return relocate(self) || (invalidate(self), false);
    bool valid = self->is_root() || !(freed.have_ended(self) || emptied.have_ended(self));
    for_each_owner(self, [&](Instance* owner) { valid &= !(owner->flags & CLOSED); });
    if (valid) {
        // Once the counter has stopped, every use looks again.
        self->checked = std::min(closings, always_valid - 2);
    } else {
        invalidate(self);
    }
    return valid;
}

PyObject* raise_unusable(PyObject* object, const Class* target) {
    const char* name = Py_TYPE(object)->tp_name;
    Instance* self = is_instance(object) ? as_instance(object) : nullptr;
    if (self && !is_live(self) && self->flags & CLOSED)
        return PyErr_Format(PyExc_ReferenceError, "this %s %s", name,
                            self->flags & ANCHORED ? "is no longer in its container"
                                                   : "was closed or taken, or points into something that was");
    if (self && !self->address)
        return PyErr_Format(PyExc_ReferenceError, "this %s is null%s", name,
                            self->flags & HAS_EXTRA ? "" : ": its __init__ hasn't run");
    if (self && self->flags & EXHAUSTED)
        return PyErr_Format(PyExc_IndexError, "this %s is at its limit, with no element left", name);
    return PyErr_Format(PyExc_TypeError, "expected %s, got %s", target ? target->type->tp_name : "Pointer", name);
}

}  // namespace ferrule
