# One non-recursive build. Each part lists its own sources, tests and commands in a Makemodule.am.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir)/src
# Contracting a*b+c into one instruction would make results depend on the instruction set.
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden -ffp-contract=off -fopenmp-simd \
	-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
AM_LDFLAGS = -pthread

conveneincludedir = $(includedir)/convene

bin_PROGRAMS =
bin_SCRIPTS =
check_DATA =
check_LTLIBRARIES =
check_PROGRAMS =
conveneinclude_HEADERS =
dist_man_MANS =
include_HEADERS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
noinst_SCRIPTS =
pkgconfig_DATA =
AM_TESTS_ENVIRONMENT =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
EXTRA_PROGRAMS =
TESTS =

include src/Makemodule.am
include tests/Makemodule.am
include src/check/Makemodule.am
include src/algorithms/Makemodule.am
include src/trace/Makemodule.am
include src/mpi/Makemodule.am
include src/mpi/datatype/Makemodule.am
include src/mpi/window/Makemodule.am
include src/launch/Makemodule.am
include src/linalg/Makemodule.am
include src/balance/Makemodule.am
include src/cluster/Makemodule.am
include tests/faults/Makemodule.am
include docs/Makemodule.am
include examples/Makemodule.am
include bench/Makemodule.am
