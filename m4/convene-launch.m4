AC_DEFUN([CONVENE_LAUNCH], [
    # Before glibc 2.34, dlopen is in a library of its own.
    AC_CHECK_FUNC([dlopen], [], [AC_SUBST([DL_LIBS], [-ldl])])

    # A test shows that OpenMP's threads belong to their rank.
    AC_LANG_PUSH([C++])
    AC_OPENMP
    AC_LANG_POP([C++])
])
