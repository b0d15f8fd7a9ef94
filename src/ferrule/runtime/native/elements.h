// Views of a container's elements, which are found anew at each use.
#pragma once
#include "instance.h"

namespace ferrule {

// The address of an element, or null if there is none. It never raises. The container must be live.
char* locate(Instance* container, PyObject* key);

void set_anchor(Instance* view, Instance* holder, PyObject* key);
void drop_anchor(Instance* view);

// If `source` is an element that can move and `view` lies in it, they move together.
void share_anchor(Instance* view, Instance* source);

// False if the element is gone.
bool relocate(Instance* view);

// The copy that has taken the place of its element, if there is one.
Instance* copy_behind(Instance* view);

}  // namespace ferrule
