// Views: other pointers into the same memory.
#pragma once
#include "instance.h"

namespace ferrule {

extern PyMethodDef get_pointer_method;

}  // namespace ferrule
