"""One HDF5 table file: its format, and how it is written, read and found."""
