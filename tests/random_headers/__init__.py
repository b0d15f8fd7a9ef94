"""Random headers, each with questions that a C++ program and the module must answer alike."""
