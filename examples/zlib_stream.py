"""zlib: compresses and inflates through a z_stream, a chunk at a time. Needs Debian's zlib1g-dev."""

import zlib

import ferrule

# With ZLIB_CONST the input is const, so `bytes` serves for it.
module = z = ferrule.load("zlib.h", pkg_config="zlib", defines="ZLIB_CONST")


def pump(stream, step, data):
    stream.next_in, stream.avail_in = data, len(data)
    chunk, output, status = bytearray(256), bytearray(), z.Z_OK
    while status != z.Z_STREAM_END:
        stream.next_out, stream.avail_out = chunk, len(chunk)
        status = step(stream, z.Z_FINISH)
        if status not in (z.Z_OK, z.Z_BUF_ERROR, z.Z_STREAM_END):
            raise RuntimeError(stream.msg)
        output += chunk[: len(chunk) - stream.avail_out]
    return bytes(output)


text = b"".join(b"line %d\n" % i for i in range(1000))
deflating, inflating = z.z_stream(), z.z_stream()
z.deflateInit(deflating, z.Z_BEST_COMPRESSION)
packed = pump(deflating, z.deflate, text)
z.deflateEnd(deflating)

z.inflateInit(inflating)
unpacked = pump(inflating, z.inflate, packed)
z.inflateEnd(inflating)
print(len(text), "bytes; smaller:", len(packed) < len(text) // 3, "same:", unpacked == text == zlib.decompress(packed))
