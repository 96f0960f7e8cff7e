check_PROGRAMS = hello

check-local: hello
	mpiexec -n 3 ./hello 3
