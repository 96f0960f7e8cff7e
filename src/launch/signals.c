#include "launch/signals.h"

#include <dlfcn.h>
#include <signal.h>

#include "check/strict.h"
#include "launch/output.h"
#include "launch/process.h"
#include "launch/report.h"
#include "launch/whereabouts.h"
#include "mpi/rank.h"
#include "os/fatal.h"
#include "os/source.h"
#include "trace/rescue.h"

static void say_last_words(const char *cause, bool is_crash)
{
    output_close();
    if (is_crash && this_process && !this_process->is_forked)
        report("rank %d crashed with %s", this_process->rank, cause);
    rescue_trace(cause, is_crash);
}

static void on_signal(int number)
{
    const struct fatal_signal *fatal = fatal_signal_find(number);
    say_last_words(fatal->cause, fatal->is_crash);
    whereabouts_report(fatal);
    fatal_signal_resume(number);
}

/* The pending call whose buffer AddressSanitizer has caught this rank using, or NULL. */
static const struct call *wronged_call(void)
{
    void *(*address)(void) = dlsym(RTLD_DEFAULT, "__asan_get_report_address");
    const struct rank *rank = this_process ? this_process->mpi->core : NULL;
    if (!address || !rank || !rank->job->strict)
        return NULL;
    return loans_borrower_of(&strict_of(rank)->ledger, address());
}

static void on_sanitizer_error(void)
{
    say_last_words("the error that the sanitizer reports above", true);
    const struct call *call = wronged_call();
    if (call)
        report("rank %d used the buffer of %s%s, which is still pending\n  likely fix: complete "
               "that call before reading or writing its buffer",
               this_process->rank, call->name, source_of(call->site));
}

/* A shared library has called the real exit(). */
static void on_exit_of_all(int status, void *arg)
{
    (void)arg;
    output_drain();
    if (!this_process || this_process->is_forked || this_process->has_ended)
        return;
    report("rank %d ended the job: a library called exit(%d)", this_process->rank, status);
    if (status == 0 && mpi_rank_phase(this_process->mpi) == MPI_PHASE_RUNNING)
        exit(EXIT_FAILURE); /* glibc goes on with the other handlers, and takes this status */
}

void signals_catch(void)
{
    fatal_signals_redirect(SIG_DFL, on_signal);
    void (*set_callback)(void (*)(void)) = dlsym(RTLD_DEFAULT, "__sanitizer_set_death_callback");
    if (set_callback) {
        set_callback(on_sanitizer_error);
        loans_start_hiding();
    }
    on_exit(on_exit_of_all, NULL);
}

bool signals_lend_stack(char stack[static SIGNAL_STACK_BYTES])
{
    stack_t present, lent = {.ss_sp = stack, .ss_size = SIGNAL_STACK_BYTES};
    return sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE &&
           sigaltstack(&lent, NULL) == 0;
}

void signals_reclaim_stack(void)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
