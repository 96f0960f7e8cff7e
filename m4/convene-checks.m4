# Reports give file and line with libdw, which is loaded only when one is written.
AC_DEFUN([CONVENE_CHECKS], [
AC_CHECK_HEADERS([elfutils/libdwfl.h],
    [AC_SEARCH_LIBS([dlopen], [dl])],
    [CONVENE_LEAVE_OUT([file and line in reports and traces], [they need libdw])])
PKG_CHECK_MODULES([GTEST], [gtest_main], [have_gtest=yes],
    [CONVENE_LEAVE_OUT([one example], [it needs GoogleTest])])
AM_CONDITIONAL([HAVE_GTEST], [test "$have_gtest" = yes && test "$have_cxx" = yes])
])
