project('hello', 'c')
# Without a method, Meson before 1.5 prefers an Open MPI that pkg-config knows of.
mpi = dependency('mpi', language: 'c', method: 'config-tool')
hello = executable('hello', 'hello.c', dependencies: mpi)
test('hello', find_program('mpiexec'), args: ['-n', '3', hello, '3'])
