/* Signal handlers, and the process id that signals are sent to.
 *
 * A signal sent to a thread, or caused by one, runs the handler of that thread's rank. One sent to
 * the job runs every rank's, as if a launcher had passed it on to each process. */
#include <errno.h>

#include "launch/deaths.h"
#include "launch/process.h"

/* What stood before any rank had a say: the default, or the report of a crash. */
static struct sigaction initial[NSIG];

void handlers_start(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &initial[number]);
}

/* NULL if the rank has not set one. */
static struct sigaction *action_of(const struct process *process, int number)
{
    struct sigaction *action = process ? process->handlers.actions[number] : NULL;
    return action && action->sa_handler != SIG_DFL ? action : NULL;
}

static void act_by_default(int number)
{
    if (number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH)
        return;
    sigaction(number, &initial[number], NULL);
    raise(number);
}

/* A handler may have interrupted an MPI call, and a rank cannot die in the middle of one. */
static _Thread_local volatile sig_atomic_t handlers_running;

static void act(struct sigaction *action, int number, siginfo_t *info, void *context)
{
    struct sigaction taken = *action;
    if (taken.sa_handler == SIG_IGN)
        return;
    if ((unsigned)taken.sa_flags & SA_RESETHAND)
        action->sa_handler = SIG_DFL;
    handlers_running++;
    if (taken.sa_flags & SA_SIGINFO)
        taken.sa_sigaction(number, info, context);
    else
        taken.sa_handler(number);
    handlers_running--;
}

/* Says whether any rank wants the signal. */
static bool pass_to_all(int number)
{
    bool is_wanted = false;
    for (struct process *process = processes; process < processes + process_count; process++)
        if (action_of(process, number))
            is_wanted |= tgkill(getpid(), process->id, number) == 0;
    return is_wanted;
}

static bool is_for_this_thread(int number, const siginfo_t *info)
{
    bool is_fault = number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
                    number == SIGTRAP;
    return info->si_code == SI_TKILL || (is_fault && info->si_code > 0) || number == SIGPIPE ||
           (this_process && this_process->is_forked);
}

static void dispatch(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    bool is_mine = is_for_this_thread(number, info);
    struct sigaction *action = is_mine ? action_of(this_process, number) : NULL;
    if (action)
        act(action, number, info, context);
    else if (is_mine || !pass_to_all(number))
        act_by_default(number);
    errno = saved_errno;
}

/* The kernel keeps one mask and one set of flags: those of the latest call. */
static int install_dispatch(int number, struct sigaction action)
{
    if (action.sa_handler == SIG_IGN || action.sa_handler == SIG_DFL)
        action.sa_flags |= SA_RESTART | (action.sa_handler == SIG_IGN ? SA_NOCLDWAIT : 0);
    action.sa_flags = (int)((unsigned)action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO | SA_ONSTACK;
    action.sa_sigaction = dispatch;
    return sigaction(number, &action, NULL);
}

static int own_sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    struct process *process = process_self();
    if (number < 1 || number >= NSIG || process_is_child(process))
        return sigaction(number, action, before);
    struct sigaction *own = process->handlers.actions[number];
    struct sigaction present = {.sa_handler =
                                    initial[number].sa_handler == SIG_IGN ? SIG_IGN : SIG_DFL};
    if (own)
        present = *own;
    if (action) {
        if (install_dispatch(number, *action) != 0 || (!own && !(own = malloc(sizeof *own))))
            return -1;
        *own = *action;
        process->handlers.actions[number] = own;
    }
    if (before)
        *before = present;
    return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, before;
    return own_sigaction(number, &action, &before) == 0 ? before.sa_handler : SIG_ERR;
}

static sighandler_t own_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, SA_RESTART);
}

/* What signal() becomes under -std=c11. */
static sighandler_t own_sysv_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}

/* Programs seed generators and name files with it, so it must differ between ranks. */
static pid_t own_getpid(void)
{
    return process_is_child(process_self()) ? getpid() : process_self()->id;
}

static int own_raise(int number)
{
    if (number == SIGKILL && !handlers_running)
        deaths_take_signal(__builtin_return_address(0));
    return raise(number);
}

static int own_kill(pid_t id, int number)
{
    if (number == SIGKILL && !handlers_running && id == own_getpid())
        deaths_take_signal(__builtin_return_address(0));
    return tgkill(getpid(), id, number) == 0 ? 0 : kill(id, number);
}

const struct replacement handler_replacements[] = {
    REPLACE(sigaction, own_sigaction),
    REPLACE(signal, own_signal),
    REPLACE(__sysv_signal, own_sysv_signal),
    REPLACE(getpid, own_getpid),
    REPLACE(kill, own_kill),
    REPLACE(raise, own_raise),
    {0},
};
