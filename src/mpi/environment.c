/* Inquiries about the library and the machine, the clock, and memory. */
#include <config.h>

#include <sys/utsname.h>
#include <time.h>

#include "mpi/binding.h"
#include "p2p/logp.h"
#include "request/spin.h"

MPI_ANYTIME_FUNCTION(Get_version, (int *, version), (int *, subversion))
{
    TRY(need(version));
    TRY(need(subversion));
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Abi_get_version, (int *, major), (int *, minor))
{
    TRY(need(major));
    TRY(need(minor));
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Get_library_version, (char *, version), (int *, length))
{
    return mpi_give_string(PACKAGE_STRING ", with ranks as threads", MPI_MAX_LIBRARY_VERSION_STRING,
                           version, length);
}

MPI_FUNCTION(Get_processor_name, (char *, name), (int *, length))
{
    struct utsname system;
    uname(&system);
    return mpi_give_string(system.nodename, MPI_MAX_PROCESSOR_NAME, name, length);
}

/* No rank is tied to a part of the machine, so there is nothing to list. */
MPI_FUNCTION(Get_hw_resource_info, (MPI_Info *, info))
{
    return mpi_info_publish(self, &(struct mpi_info){0}, info);
}

static double seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double PMPI_Wtime(void)
{
    const struct mpi_rank *self = mpi_thread_rank();
    if (unlikely(self && self->core->job->clock))
        return mpi_rank_phase(self) == MPI_PHASE_RUNNING && !mpi_thread.in_operator
                   ? logp_look(self->core, (struct call){"MPI_Wtime", __builtin_return_address(0)})
                   : logp_now(self->core->job->clock);
    if (unlikely(self && self->core->job->strict)) /* a loop that polls may have a time limit */
        spin_forget();
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return seconds(now);
}
MPI_TWIN(Wtime);

double PMPI_Wtick(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC, &tick);
    return seconds(tick);
}
MPI_TWIN(Wtick);

/* It exists for profiling tools to replace. */
int PMPI_Pcontrol(int level, ...)
{
    (void)level;
    return MPI_SUCCESS;
}
MPI_TWIN(Pcontrol);

MPI_FUNCTION(Alloc_mem, (MPI_Aint, size), (MPI_Info, info), (void *, baseptr))
{
    const struct mpi_info *hints;
    TRY(not_negative(MPI_ERR_ARG, size));
    TRY(mpi_hints_find(self, info, &hints));
    TRY(need(baseptr));
    const char *wish = mpi_info_value(hints, "mpi_minimum_memory_alignment");
    size_t alignment = max_size(CACHE_LINE, wish ? strtoul(wish, NULL, 10) : 0);
    if (alignment & (alignment - 1))
        return fail(MPI_ERR_INFO_VALUE, "the alignment %zu is not a power of two", alignment);
    void *memory;
    if (posix_memalign(&memory, alignment, (size_t)size) != 0)
        return fail(MPI_ERR_NO_MEM, "no memory for %jd bytes", (intmax_t)size);
    memcpy(baseptr, &memory, sizeof memory);
    return MPI_SUCCESS;
}

MPI_FUNCTION(Free_mem, (void *, base))
{
    free(base);
    return MPI_SUCCESS;
}
