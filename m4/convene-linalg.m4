# libconvene-linalg needs OpenBLAS and LAPACKE; convene-solve needs CHOLMOD as well.
AC_DEFUN([CONVENE_LINALG], [
PKG_CHECK_MODULES([BLAS], [openblas lapacke], [have_linalg=yes], [have_linalg=no])
# Their headers are not ours to warn about.
BLAS_CFLAGS=`echo " $BLAS_CFLAGS" | sed 's/ -I/ -isystem /g'`

have_solve=no
AS_IF([test "$have_linalg" = yes],
    [AC_CHECK_HEADER([suitesparse/cholmod.h],
        [AC_CHECK_LIB([cholmod], [cholmod_l_read_matrix], [have_solve=yes])])
     AS_IF([test "$have_solve" = no],
        [CONVENE_LEAVE_OUT([convene-solve], [it needs SuiteSparse's CHOLMOD])])],
    [CONVENE_LEAVE_OUT([libconvene-linalg and convene-solve], [they need OpenBLAS and LAPACKE])])

AM_CONDITIONAL([HAVE_LINALG], [test "$have_linalg" = yes])
AM_CONDITIONAL([HAVE_SOLVE], [test "$have_solve" = yes])
AC_CONFIG_FILES([src/linalg/convene-linalg.pc])
])
