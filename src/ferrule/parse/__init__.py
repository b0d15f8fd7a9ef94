"""Headers to declarations: what C++ says. Only this package knows libclang."""
