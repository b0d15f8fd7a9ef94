"""The letters that NumPy and the struct module have for C++'s numbers."""

REAL_CODES = {
    "bool": "?",
    "signed char": "b",
    "short": "h",
    "int": "i",
    "long": "l",
    "long long": "q",
    "unsigned char": "B",
    "unsigned short": "H",
    "unsigned int": "I",
    "unsigned long": "L",
    "unsigned long long": "Q",
    "float": "f",
    "double": "d",
}
NUMBER_CODES = REAL_CODES | {"std::complex<float>": "F", "std::complex<double>": "D"}
