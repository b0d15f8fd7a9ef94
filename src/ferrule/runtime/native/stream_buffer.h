// The std::iostream that generated code makes for a Python file. Only units that use streams include it.
#pragma once
#include <sstream>

#include "compounds.h"

// Writing is unbuffered, so that a stream which C++ keeps needs no flush.
class fr_file_stream final : public fr_stream, ::std::streambuf {
public:
    // Takes an fr_file and whether it is written to in slot 1. Returns the istream or ostream, and the fr_stream.
    static void fr_create(fr_slot* fr_s) {
        auto* fr_self = new fr_file_stream(*(fr_file*)fr_s[1].fr_ptr);
        fr_s->fr_ptr = fr_s[1].fr_size ? (void*)static_cast<::std::ostream*>(&fr_self->fr_iostream)
                                       : (void*)static_cast<::std::istream*>(&fr_self->fr_iostream);
        fr_s->fr_size = (fr_size_t) static_cast<fr_stream*>(fr_self);
    }

private:
    explicit fr_file_stream(fr_file& fr_python_file) : fr_target(fr_python_file) {}

    fr_size_t fr_count_unread() override { return egptr() - gptr(); }
    void fr_release() override { delete this; }

    ::std::streamsize xsputn(const char* fr_data, ::std::streamsize fr_count) override {
        return fr_target.fr_write(fr_data, fr_count) ? fr_count : 0;
    }

    int_type overflow(int_type fr_character) override {
        char fr_byte = fr_character;
        bool fr_succeeded = fr_character == traits_type::eof() || fr_target.fr_write(&fr_byte, 1);
        return fr_succeeded ? traits_type::not_eof(fr_character) : traits_type::eof();
    }

    int_type underflow() override {
        char *fr_start, *fr_next, *fr_end;
        if (!fr_target.fr_read(fr_start, fr_next, fr_end)) return traits_type::eof();
        setg(fr_start, fr_next, fr_end);
        return traits_type::to_int_type(*fr_next);
    }

    pos_type seekoff(off_type fr_offset, ::std::ios::seekdir fr_origin, ::std::ios::openmode) override {
        int fr_whence = fr_origin == ::std::ios::beg ? 0 : fr_origin == ::std::ios::cur ? 1 : 2;
        off_type fr_position = fr_target.fr_seek(fr_offset, fr_whence, fr_count_unread());
        if (fr_position >= 0) setg(nullptr, nullptr, nullptr);
        return fr_position;
    }

    pos_type seekpos(pos_type fr_position, ::std::ios::openmode fr_mode) override {
        return seekoff(fr_position, ::std::ios::beg, fr_mode);
    }

    fr_file& fr_target;
    ::std::iostream fr_iostream{this};
};
