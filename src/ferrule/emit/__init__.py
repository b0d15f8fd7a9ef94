"""Prints the bindings: as C++ for the compiler, and as a table for the runtime."""
