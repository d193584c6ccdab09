#include "kernel/workload/team.h"

#include "arch/alarm.h"
#include "arch/apic.h"
#include "arch/guard.h"
#include "arch/smp.h"
#include "arch/tsc.h"

/* An NMI can merge with a sample's, or come while a nested guard is in the way. */
#define NMI_REPEAT_US 1000

/* The machine runs one team at a time. */
static struct {
    const struct call *call;
    team_work *work;
    void *state;
    _Atomic unsigned arrived;
    _Atomic bool is_stopping;
} team;

void team_add(struct thread *lead, struct thread *thread)
{
    struct thread *last = lead;

    while (last->teammate)
        last = last->teammate;
    last->teammate = thread;
    thread->lead = lead;
    thread->index = last->index + 1;
    FOR_EACH_TEAMMATE (each, lead)
        each->team_size = thread->index + 1;
}

void team_visit(struct thread *thread, void (*function)(void *argument), void *argument)
{
    smp_call(thread->cpu, function, argument);
}

void team_begin_call(struct thread *thread)
{
    thread->stoppable_guard = cpu_current()->guard;
    thread->has_arrived = true;
    team.arrived++;
    while (team.arrived < thread->team_size)
        spin_pause();
}

void team_end_call(struct thread *thread)
{
    thread->stoppable_guard = NULL;
}

static bool on_nmi(struct trap_frame *frame)
{
    struct thread *thread = thread_current();

    if (!team.is_stopping && team.call->limit_us && alarm_due()) {
        team.is_stopping = true;
        smp_wake(team.call->thread->cpu);
    }
    if (team.is_stopping && thread->stoppable_guard &&
        thread->stoppable_guard == cpu_current()->guard && guard_abandon(frame))
        thread->stoppable_guard = NULL;
    /* The lead stops the others, so it must get another NMI if this one came at a bad moment. */
    if (team.is_stopping && team.call->limit_us && thread == team.call->thread &&
        (thread->stoppable_guard || !thread->has_arrived))
        alarm_due();
    return team.is_stopping;
}

static bool is_anyone_calling(void)
{
    FOR_EACH_TEAMMATE (each, team.call->thread)
        if (each->is_calling)
            return true;
    return false;
}

static void stop_the_others(void)
{
    while (team.is_stopping && is_anyone_calling()) {
        FOR_EACH_TEAMMATE (each, team.call->thread)
            if (each->stoppable_guard)
                apic_send(smp_apic_id(each->cpu), APIC_DELIVER_NMI);
        delay_us(NMI_REPEAT_US);
    }
}

static void take_part(void *argument)
{
    struct thread *thread = argument;
    struct call call = *team.call;

    call.thread = thread;
    call.limit_us = 0;
    call.is_with_team = true;
    thread->was_stopped = !team.work(team.state, &call);
    if (thread->was_stopped) {
        thread->fault = call.fault;
        team.is_stopping = true;
    }
    /* The work may have given up before its call. */
    if (!thread->has_arrived)
        team.arrived++;
    thread->is_calling = false;
    apic_recover();
    stop_the_others();
}

/* In the order of how much it says about why all stopped. */
enum blame {
    NOT_STOPPED,
    STOPPED_WHILE_IDLE,
    STOPPED_IN_IMAGE,
    STOPPED_IN_WORKLOAD,
    FAULTED,
};

static enum blame blame(const struct thread *thread)
{
    if (!thread->was_stopped)
        return NOT_STOPPED;
    if (thread->fault.frame.vector != VECTOR_NMI)
        return FAULTED;
    if (thread->program.is_idle)
        return STOPPED_WHILE_IDLE;
    return thread->fault.frame.at.rip < LOWER_HALF_END ? STOPPED_IN_WORKLOAD : STOPPED_IN_IMAGE;
}

static struct thread *find_culprit(struct thread *lead)
{
    struct thread *culprit = lead;

    FOR_EACH_TEAMMATE (each, lead)
        if (blame(each) > blame(culprit))
            culprit = each;
    return culprit->was_stopped ? culprit : NULL;
}

bool team_call(struct call *call, team_work *work, void *state)
{
    struct thread *lead = call->thread;

    if (!lead->teammate) {
        bool finished = work(state, call);

        if (!finished)
            apic_recover();
        return finished;
    }
    team = (typeof(team)){.call = call, .work = work, .state = state};
    FOR_EACH_TEAMMATE (each, lead) {
        thread_make_current(each);
        each->has_arrived = false;
        each->is_calling = true;
    }
    traps_set_nmi_handler(on_nmi);
    if (call->limit_us)
        alarm_set(call->limit_us, true);
    FOR_EACH_TEAMMATE (each, lead->teammate)
        smp_begin_call(each->cpu, take_part, each);
    take_part(lead);
    for (; is_anyone_calling(); stop_the_others())
        wait_for_interrupt();
    FOR_EACH_TEAMMATE (each, lead->teammate)
        smp_finish_call(each->cpu);
    if (call->limit_us)
        alarm_cancel();
    traps_set_nmi_handler(NULL);

    struct thread *culprit = find_culprit(lead);

    if (culprit) {
        call->thread = culprit;
        call->fault = culprit->fault;
    }
    return !culprit;
}
