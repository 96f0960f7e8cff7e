AC_INIT([hello], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
AX_MPI([CC=$MPICC LIBS=$MPILIBS], [AC_MSG_ERROR([no MPI])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
