# Reports give file and line with libdw, which is loaded only when one is written.
AC_DEFUN([CONVENE_CHECKS], [
AC_CHECK_HEADERS([elfutils/libdwfl.h],
    [AC_SEARCH_LIBS([dlopen], [dl])],
    [AC_MSG_NOTICE([libdw is missing, so reports will not give file and line])])
PKG_CHECK_MODULES([GTEST], [gtest_main], [have_gtest=yes],
    [AC_MSG_NOTICE([GoogleTest is missing, so its example is skipped])])
AM_CONDITIONAL([HAVE_GTEST], [test "$have_gtest" = yes])
])
