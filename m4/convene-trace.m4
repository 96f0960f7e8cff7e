# Traces are written with Jansson, which is loaded only by a job that is traced.
# CONVENE_EXPLAIN has looked for it.
AC_DEFUN([CONVENE_TRACE], [
AS_IF([test "$have_jansson" = yes],
    [AC_DEFINE([HAVE_JANSSON], [1], [Define if traces can be written.])
     AC_SEARCH_LIBS([dlopen], [dl])],
    [CONVENE_LEAVE_OUT([the option --trace], [it needs Jansson 2.13 or later])])
])
