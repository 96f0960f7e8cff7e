# What the native tests and benchmarks can use if it is there: OpenMP and a C++ compiler.
AC_DEFUN([CONVENE_TESTS], [
    AC_OPENMP
    AC_LANG_PUSH([C++])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <vector>]])], [have_cxx=yes], [have_cxx=no])
    AC_LANG_POP([C++])
    AM_CONDITIONAL([HAVE_CXX], [test "$have_cxx" = yes])
    AC_SUBST([have_cxx])
    AS_IF([test "$have_check" = no],
        [CONVENE_LEAVE_OUT([most tests], [they need Check 0.15 or later])])
    AS_IF([test "$have_cxx" = no],
        [CONVENE_LEAVE_OUT([the tests of C++ programs], [they need a C++ compiler])])
])
