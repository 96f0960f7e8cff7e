AC_DEFUN([CONVENE_MPI], [AC_CONFIG_FILES([src/mpi/convene-mpi.pc])])
