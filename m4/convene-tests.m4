# What the native tests and benchmarks can use if it is there: OpenMP and a C++ compiler.
AC_DEFUN([CONVENE_TESTS], [
    AC_OPENMP
    AC_LANG_PUSH([C++])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <vector>]])], [have_cxx=yes], [have_cxx=no])
    AC_LANG_POP([C++])
    AM_CONDITIONAL([HAVE_CXX], [test "$have_cxx" = yes])
    AS_IF([test "$have_check" = no], [AC_MSG_NOTICE([Check is missing: most tests are skipped])])
])
