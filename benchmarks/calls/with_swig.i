// As a user of SWIG would write it. Keywords cost it its fastest calls, so only that case has them.
%module with_swig
%{
#include "subject.h"
inline int add_by_name(int a, int b) { return add(a, b); }
%}
%include <std_string.i>
%include "subject.h"
%feature("kwargs") add_by_name;
int add_by_name(int a, int b);
