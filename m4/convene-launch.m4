# Before glibc 2.34, dlopen is in a library of its own.
AC_DEFUN([CONVENE_LAUNCH], [
    AC_CHECK_FUNC([dlopen], [], [AC_SUBST([DL_LIBS], [-ldl])])
])
