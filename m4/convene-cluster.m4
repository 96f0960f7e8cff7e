# libconvene-cluster needs a real MPI. Its compiler wrapper is only asked for the flags, so that one
# compiler builds everything.

# CONVENE_TRY_MPI(WRAPPER): sets REAL_MPI_CFLAGS, REAL_MPI_LIBS and have_cluster.
AC_DEFUN([CONVENE_TRY_MPI], [
REAL_MPI_CFLAGS= REAL_MPI_LIBS=
for flag in `$1 -show 2>/dev/null`; do
    AS_CASE([$flag],
        [-I*], [REAL_MPI_CFLAGS="$REAL_MPI_CFLAGS -isystem ${flag@%:@-I}"],
        [-L/usr/lib*|-l*|-Wl,*], [REAL_MPI_LIBS="$REAL_MPI_LIBS $flag"],
        [-L*], [REAL_MPI_LIBS="$REAL_MPI_LIBS $flag -Wl,-rpath,${flag@%:@-L}"])
done
saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$REAL_MPI_CFLAGS $CPPFLAGS" LIBS="$REAL_MPI_LIBS $LIBS"
AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <mpi.h>
                       #if MPI_VERSION < 3 || defined CONVENE_MPI_H
                       #error this is too old, or convene itself
                       #endif]],
                     [[return MPI_Barrier(MPI_COMM_WORLD);]])],
    [have_cluster=yes], [have_cluster=no])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
])

AC_DEFUN([CONVENE_CLUSTER], [
AC_ARG_VAR([MPICC], [compiler wrapper of the MPI for libconvene-cluster, or "no"])
AC_ARG_VAR([MPIEXEC], [that MPI's launcher, for the tests; by default the one beside MPICC])

AC_MSG_CHECKING([for an MPI that runs processes])
have_cluster=no
AS_CASE([$MPICC],
    [no], [],
    [""], [# convene's own mpicc may come first on the path.
        for folder in `echo "$PATH" | tr : ' '`; do
            MPICC=$folder/mpicc
            test -x "$MPICC" || continue
            CONVENE_TRY_MPI(["$MPICC"])
            test "$have_cluster" = yes && break
        done],
    [CONVENE_TRY_MPI([$MPICC])
     AS_IF([test "$have_cluster" = no],
        [AC_MSG_ERROR([MPICC=$MPICC does not give a real MPI of version 3 or later])])])
AS_IF([test "$have_cluster" = no], [MPICC=no REAL_MPI_CFLAGS= REAL_MPI_LIBS=])
AC_MSG_RESULT([$MPICC])
AS_IF([test "$have_cluster" = no],
    [CONVENE_LEAVE_OUT([libconvene-cluster], [it needs a real MPI, which MPICC= can name])])
: "${MPIEXEC:=`echo "$MPICC" | sed 's|[[a-z]]*cc\([[^/]]*\)$|mpiexec\1|'`}"

AC_SUBST([REAL_MPI_CFLAGS])
AC_SUBST([REAL_MPI_LIBS])
AM_CONDITIONAL([HAVE_CLUSTER], [test "$have_cluster" = yes])
AC_CONFIG_FILES([src/cluster/convene-cluster.pc])
])
