#include "cluster/standstill.h"

#include "cluster/ending.h"
#include "os/clock.h"
#include "request/stall.h"

enum { INQUIRER = 0, NANOSECONDS_BETWEEN_INQUIRIES = 20 * 1000 * 1000 };

static bool is_still(const struct process *process, struct tally *tally)
{
    uint64_t stalls;
    bool are_stalled = job_is_stalled(process->job, &stalls);
    *tally = process->tally;
    tally->stirrings += stall_wakings(stalls) + process->has_finished;
    return process->has_finished ||
           (are_stalled && !process->flights && list_is_empty(&process->hauls) &&
            list_is_empty(&process->busy_lines));
}

/* Each process passes it on before anything else, so none hears of its consequences first. */
static void accept_verdict(struct process *process, uint64_t inquiry)
{
    struct standstill *standstill = &process->standstill;
    if (standstill->last_verdict >= inquiry)
        return;
    standstill->last_verdict = inquiry;
    if (!process->has_finished || process_index(process) == INQUIRER)
        packet_send_to_all(process, (struct header){PACKET_VERDICT, .serial = inquiry}, NULL);
    if (!process->has_finished)
        standstill->verdict = VERDICT_DUE;
}

static void carry_out_verdict(struct process *process)
{
    struct job *job = process->job;
    process->standstill.verdict = VERDICT_UNDER_WAY;
    process_unlock(process); /* failing an operation takes it */
    uint64_t stalls;
    bool is_frozen = job_is_stalled(job, &stalls) && job_freeze(job, stalls);
    if (is_frozen)
        job->hooks->no_rank_can_go_on(job);
    process_lock(process);
    process_note_breakage(process, CONVENE_ERR_DEADLOCK,
                          is_frozen && job->verdict
                              ? job->verdict
                              : "deadlock: every rank is waiting or has finished");
    process->standstill.verdict = VERDICT_NONE;
    if (is_frozen)
        job_thaw(job);
}

static void count_answer(struct process *process, struct tally answer)
{
    struct standstill *standstill = &process->standstill;
    standstill->sum.on_the_way += answer.on_the_way;
    standstill->sum.stirrings += answer.stirrings;
    if (--standstill->unanswered > 0)
        return;
    if (standstill->inquiries > 1 && standstill->sum.on_the_way == 0 &&
        standstill->sum.stirrings == standstill->stirrings_before)
        accept_verdict(process, standstill->inquiries);
    standstill->stirrings_before = standstill->sum.stirrings;
    standstill->next_inquiry = clock_now() + NANOSECONDS_BETWEEN_INQUIRIES;
}

static void inquire_if_due(struct process *process, struct tally own)
{
    struct standstill *standstill = &process->standstill;
    if (!standstill->next_inquiry) /* a short run is spared them */
        standstill->next_inquiry = clock_now() + NANOSECONDS_BETWEEN_INQUIRIES;
    if (standstill->unanswered || process_all_have_finished(process) ||
        clock_now() < standstill->next_inquiry)
        return;
    standstill->inquiries++;
    standstill->sum = own;
    standstill->unanswered = process->transport->processes - 1;
    packet_send_to_all(process, (struct header){.kind = PACKET_INQUIRY}, NULL);
}

void standstill_hear(struct process *process, const struct packet *packet)
{
    if (packet->header.kind == PACKET_INQUIRY)
        process->standstill.owes_answer = true;
    else if (packet->header.kind == PACKET_ANSWER)
        count_answer(process, *(const struct tally *)(const void *)packet->payload);
    else
        accept_verdict(process, packet->header.serial);
}

void standstill_watch(struct process *process)
{
    struct standstill *standstill = &process->standstill;
    struct tally tally;
    if (standstill->verdict == VERDICT_DUE)
        carry_out_verdict(process);
    if (standstill->verdict != VERDICT_NONE || !is_still(process, &tally))
        return;
    if (process_index(process) == INQUIRER) {
        inquire_if_due(process, tally);
    } else if (standstill->owes_answer) {
        standstill->owes_answer = false;
        packet_send_copy(process, INQUIRER, (struct header){PACKET_ANSWER, .bytes = sizeof tally},
                         &tally);
    }
}
