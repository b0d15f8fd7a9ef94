// Python file objects as std::istream and std::ostream.
#include "compounds.h"
#include "frames.h"
#include "library.h"
#include "parts.h"

namespace ferrule {
namespace {

class PythonFile final : public fr_file {
public:
    explicit PythonFile(PyObject* transfer) : transfer_(transfer) { ++callbacks_alive; }
    ~PythonFile() {
        stream.reset();
        --callbacks_alive;
    }
    static void destroy(PyObject* capsule) { delete static_cast<PythonFile*>(PyCapsule_GetPointer(capsule, nullptr)); }

    ModuleOwned<fr_stream> stream;

private:
    bool fr_write(const char* data, fr_size_t count) override {
        Entry entry;
        if (!entry || entry.is_spoiled()) return false;
        if (Owned(PyObject_CallFunction(transfer_, "y#", data, static_cast<Py_ssize_t>(count)))) return true;
        entry.fail(false, transfer_);
        return false;
    }

    bool fr_read(char*& start, char*& next, char*& end) override {
        Entry entry;
        if (!entry || entry.is_spoiled()) return false;
        Owned chunk(PyObject_CallNoArgs(transfer_));
        if (!chunk) entry.fail(false, transfer_);
        if (!chunk || !PyBytes_GET_SIZE(chunk.get())) return false;
        // The end of the last chunk stays, for `putback`.
        size_t kept = std::min<size_t>(input_.size(), 16);
        input_.erase(0, input_.size() - kept).append(PyBytes_AS_STRING(chunk.get()), PyBytes_GET_SIZE(chunk.get()));
        start = input_.data(), next = start + kept, end = start + input_.size();
        return true;
    }

    long long fr_seek(long long offset, int whence, fr_size_t unread_count) override {
        Entry entry;
        if (!entry || entry.is_spoiled()) return -1;
        Owned reached(PyObject_CallMethod(transfer_, "seek", "Lin", offset, whence, unread_count));
        if (!reached) entry.fail(false, transfer_);
        long long position = reached ? PyLong_AsLongLong(reached) : -1;
        if (position >= 0) input_.clear();
        return position;
    }

    Owned transfer_;
    std::string input_;
};

struct Stream final : Converter {
    int writes, nullable;
    PyObject* adapter;
    fr_thunk create_stream;

    Cost fit(const Argument& argument) const override {
        if (argument.object == Py_None) return nullable ? 0 : wrong_type;
        return !is_instance(argument.object) && PyObject_HasAttrString(argument.object, writes ? "write" : "read")
                   ? promotion
                   : wrong_type;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        slot.fr_ptr = nullptr;
        return nullable && object == Py_None;
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        PyObject* transfer = PyObject_CallOneArg(adapter, object);
        if (!transfer) return false;
        auto* file = new PythonFile(transfer);
        fr_slot slots[2];
        slots[1].fr_ptr = static_cast<fr_file*>(file);
        slots[1].fr_size = writes;
        create_stream(slots);
        slot.fr_ptr = slots->fr_ptr;
        file->stream.reset(reinterpret_cast<fr_stream*>(slots->fr_size));
        if (!(object = temporaries.add(PyCapsule_New(file, nullptr, PythonFile::destroy)))) return false;
        if (!writes) temporaries.updates.push_back({this, transfer, object});
        return true;
    }

    // Gives back to the file what was read ahead.
    PyObject* update(PyObject* transfer, PyObject* capsule) const override {
        if (Py_REFCNT(capsule) > 1) Py_RETURN_NONE;  // C++ keeps the stream
        auto* file = static_cast<PythonFile*>(PyCapsule_GetPointer(capsule, nullptr));
        return PyObject_CallMethod(transfer, "unread", "n", file->stream->fr_count_unread());
    }
};

PyObject* stream_converter(PyObject*, PyObject* args) {
    Stream stream;
    if (!PyArg_ParseTuple(args, "ppOO&", &stream.writes, &stream.nullable, &stream.adapter, parse_address,
                          &stream.create_stream))
        return nullptr;
    Py_INCREF(stream.adapter);
    stream.description = "a file";
    return publish(new Stream(stream));
}

PyMethodDef makers[] = {{"stream", stream_converter, METH_VARARGS, nullptr}, {}};

}  // namespace

bool init_streams(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
