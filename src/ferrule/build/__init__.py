"""Generated C++ to a shared library. Only this package knows the compiler, the linker and the platform."""
