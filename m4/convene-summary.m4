# CONVENE_LEAVE_OUT(WHAT, WHY): adds a line to the summary.
AC_DEFUN([CONVENE_LEAVE_OUT], [left_out="$left_out
  $1: $2"])

# After AC_OUTPUT, where it does not scroll away.
AC_DEFUN([CONVENE_SUMMARY], [
AS_IF([test -n "$left_out"],
    [AC_MSG_NOTICE([convene will be built without these optional parts:$left_out])],
    [AC_MSG_NOTICE([every part of convene will be built])])
AS_IF([test -z "$PKG_CONFIG"],
    [AC_MSG_NOTICE([pkg-config is missing, and most of those libraries are found only with it])])
])
