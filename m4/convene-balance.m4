# libconvene-balance and convene-balance need METIS 5, which has no pkg-config file.
AC_DEFUN([CONVENE_BALANCE], [
AC_CHECK_HEADER([metis.h],
    [AC_CHECK_LIB([metis], [METIS_SetDefaultOptions], [METIS_LIBS=-lmetis], [], [-lm])])
AS_IF([test -z "$METIS_LIBS"],
    [CONVENE_LEAVE_OUT([libconvene-balance and convene-balance], [they need METIS 5])])
AC_SUBST([METIS_LIBS])
AM_CONDITIONAL([HAVE_METIS], [test -n "$METIS_LIBS"])
AC_CONFIG_FILES([src/balance/convene-balance.pc])
])
