# convene-explain writes JSON with Jansson.
AC_DEFUN([CONVENE_EXPLAIN], [
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13], [have_jansson=yes], [have_jansson=no])
AS_IF([test "$have_jansson" = no], [AC_MSG_NOTICE([Jansson not found: skipping convene-explain])])
AM_CONDITIONAL([HAVE_JANSSON], [test "$have_jansson" = yes])
])
