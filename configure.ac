AC_PREREQ([2.69])
AC_INIT([convene], [0.1.0])
AC_CONFIG_SRCDIR([include/convene.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

## Toolchain

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

## Tests

PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
CONVENE_TESTS

## Parts with needs of their own, each in m4/

CONVENE_MPI
CONVENE_LAUNCH
CONVENE_CHECKS
CONVENE_EXPLAIN
CONVENE_TRACE
CONVENE_LINALG
CONVENE_BALANCE
CONVENE_CLUSTER

## Output

AC_CONFIG_FILES([Makefile src/api/convene.pc])
AC_OUTPUT
CONVENE_SUMMARY
