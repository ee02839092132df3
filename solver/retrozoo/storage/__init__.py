"""Table files: their HDF5 format, and how they are written, found, read and cached.

A table is an array with one byte for each index, compressed in chunks of 64 KiB. `tablebase` turns
a position into a table and an index, and a probe then finds its byte like this:

1. `folder.find_file` finds the file, and `reader.TableFile` opens it and checks its header.
2. `file.values[index]` asks `cache.CachedBytes` for page `index >> 16`, the unpacked 64 KiB that
   contain the byte. A cached page answers at once.
3. On a miss, `TableFile._unpack` looks up the chunk's file offset in a `format.ChunkIndex` and
   reads it, and `format.unpack_chunk` checks its checksum and inflates it.
4. Byte `index % 65536` of the page is the value's code, which `core.metrics` decodes.
"""
