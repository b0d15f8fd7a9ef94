// Reads an object's dynamic type from the Itanium C++ ABI's records.
// No generated code takes part, so it works for classes whose typeinfo symbols aren't exported.
#include "rtti.h"

#include <cstring>

#include "classes.h"

namespace ferrule {
namespace {

const char* virtual_table(const char* address) { return *reinterpret_cast<const char* const*>(address); }

struct SingleBaseTypeInfo : TypeInfo {
    const TypeInfo* base;
};

struct MultipleBaseTypeInfo : TypeInfo {
    struct BaseInfo {
        const TypeInfo* type;
        long offset_and_flags;

        bool is_virtual() const { return offset_and_flags & 1; }
        bool is_public() const { return offset_and_flags & 2; }
        // For a virtual base, that of the virtual table's entry which holds the real one.
        ptrdiff_t get_offset() const { return offset_and_flags >> 8; }
    };

    unsigned flags, base_count;
    const BaseInfo* get_bases() const { return reinterpret_cast<const BaseInfo*>(this + 1); }
};

enum class TypeInfoKind { no_base, single_base, multiple_base };

// A record's own class says which kind it is. libstdc++ derives one more class, for std::ios::failure.
TypeInfoKind get_kind(const TypeInfo& type) {
    const char* name = static_cast<const TypeInfo* const*>(type.virtual_table)[-1]->get_mangled_name();
    if (!std::strcmp(name, "N10__cxxabiv120__si_class_type_infoE") || !std::strcmp(name, "St19__iosfail_type_info"))
        return TypeInfoKind::single_base;
    return std::strcmp(name, "N10__cxxabiv121__vmi_class_type_infoE") ? TypeInfoKind::no_base
                                                                      : TypeInfoKind::multiple_base;
}

void append_subobjects(std::vector<Subobject>& subobjects, const TypeInfo& type, char* address) {
    subobjects.push_back({type.get_mangled_name(), address});
    TypeInfoKind kind = get_kind(type);
    if (kind == TypeInfoKind::single_base)
        append_subobjects(subobjects, *static_cast<const SingleBaseTypeInfo&>(type).base, address);
    if (kind != TypeInfoKind::multiple_base) return;
    auto& multiple = static_cast<const MultipleBaseTypeInfo&>(type);
    for (unsigned i = 0; i < multiple.base_count; ++i) {
        const auto& base = multiple.get_bases()[i];
        if (!base.is_public()) continue;
        ptrdiff_t offset = base.get_offset();
        if (base.is_virtual()) offset = *reinterpret_cast<const ptrdiff_t*>(virtual_table(address) + offset);
        append_subobjects(subobjects, *base.type, address + offset);
    }
}

bool find_downcast(Class* cls, char* address, Downcast& best) {
    char* complete = address;
    const TypeInfo* type = dynamic_type(complete);
    best = {cls, 0};
    if (!type) return true;
    Owned lineage(build_lineage(list_subobjects(*type, complete)));
    Owned bound(lineage ? PyObject_CallMethod(cls->source, "bound_classes", "O", lineage.get()) : nullptr);
    if (!bound) return false;
    int furthest = 0;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(bound.get()); ++i) {
        Class* derived;
        char* start;
        if (!PyArg_ParseTuple(PyList_GET_ITEM(bound.get(), i), "O&O&", parse_class, &derived, parse_address, &start))
            return false;
        // With a repeated base, only the class that leads back to this very subobject will do.
        const Ancestor* way_back = derived->find_ancestor(cls);
        if (!way_back || upcast(start, *way_back) != address || best.cls->find_ancestor(derived)) continue;
        // The distance is that of the shortest way, which a virtual base can make the same for a class and its base.
        if (way_back->distance > furthest || derived->find_ancestor(best.cls)) {
            furthest = way_back->distance;
            best = {derived, start - address};
        }
    }
    return true;
}

}  // namespace

const TypeInfo* dynamic_type(char*& address) {
    const char* table = virtual_table(address);
    address += reinterpret_cast<const ptrdiff_t*>(table)[-2];
    return reinterpret_cast<const TypeInfo* const*>(table)[-1];
}

std::vector<Subobject> list_subobjects(const TypeInfo& type, char* address) {
    std::vector<Subobject> subobjects;
    subobjects.reserve(4);
    append_subobjects(subobjects, type, address);
    return subobjects;
}

PyObject* build_lineage(const std::vector<Subobject>& subobjects) {
    Owned list(PyList_New(0));
    for (const Subobject& subobject : subobjects) {
        Owned entry(list ? Py_BuildValue("yN", subobject.mangled_name, PyLong_FromVoidPtr(subobject.address))
                         : nullptr);
        if (!entry || PyList_Append(list, entry)) return nullptr;
    }
    return list.release();
}

bool downcast(Class*& cls, char*& address) {
    const void* table = virtual_table(address);
    auto*& known = cls->last_downcast;
    if (UNLIKELY(!known || known->first != table)) {
        Downcast found{};
        if (!cls->downcasts.count(table) && !find_downcast(cls, address, found)) return false;
        known = &*cls->downcasts.try_emplace(table, found).first;
    }
    address += known->second.offset;
    cls = known->second.cls;
    return true;
}

}  // namespace ferrule
