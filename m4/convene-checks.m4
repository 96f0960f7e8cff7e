# Reports give file and line with libdw, which is loaded only when one is written.
AC_DEFUN([CONVENE_CHECKS], [
AC_CHECK_HEADERS([elfutils/libdwfl.h],
    [AC_SEARCH_LIBS([dlopen], [dl])],
    [AC_MSG_NOTICE([libdw is missing, so reports will not give file and line])])
])
