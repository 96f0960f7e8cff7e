# convene-explain writes JSON with Jansson.
AC_DEFUN([CONVENE_EXPLAIN], [
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13], [have_jansson=yes], [have_jansson=no])
AS_IF([test "$have_jansson" = no],
    [CONVENE_LEAVE_OUT([convene-explain], [it needs Jansson 2.13 or later])])
AM_CONDITIONAL([HAVE_JANSSON], [test "$have_jansson" = yes])
])
