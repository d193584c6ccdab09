#include "kernel/machine/fault.h"

#include "arch/paging.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "lib/format.h"

#define NULL_REGION (64 * KIB)

#define OPCODE_SYSCALL 0x050f
#define OPCODE_UD2     0x0b0f

#define TEXT_SIZE 256

static const char *access_kind(const struct fault *fault)
{
    if (fault->frame.error_code & PAGE_FAULT_FETCH || fault->address == fault->frame.at.rip)
        return "executing";
    return fault->frame.error_code & PAGE_FAULT_WRITE ? "writing" : "reading";
}

static bool just_below_stack(const struct fault_site *site, uint64_t address)
{
    return address < site->stack.start && site->stack.start - address <= STACK_GAP;
}

/* ud2 is meant to fault; SYSCALL is off in ring 0. */
static const char *opcode_diagnosis(uint64_t rip)
{
    if (!paging_query(rip, NULL, NULL) || !paging_query(rip + 1, NULL, NULL))
        return NULL;
    switch (load_le((const void *)rip, 2)) {
    case OPCODE_UD2:
        return "ud2";
    case OPCODE_SYSCALL:
        return "a system call, which only a Linux program can make";
    default:
        return "not an instruction of this CPU";
    }
}

/* What the fault says about the instruction, the stack or the address; or NULL. */
static const char *diagnosis(const struct fault *fault, const struct fault_site *site)
{
    uint64_t vector = fault->frame.vector, rsp = fault->frame.at.rsp;
    bool page_fault = vector == VECTOR_PAGE_FAULT;

    if (vector == VECTOR_INVALID_OPCODE)
        return opcode_diagnosis(fault->frame.at.rip);
    if (!page_fault && vector != VECTOR_STACK_FAULT && vector != VECTOR_GENERAL_PROTECTION)
        return NULL;
    if (site && page_fault && just_below_stack(site, fault->address) &&
        (rsp < site->stack.start + PAGE_SIZE && rsp + STACK_GAP >= site->stack.start))
        return "stack overflow";
    if (site && !paging_query(rsp, NULL, NULL))
        return "wrecked stack pointer";
    return page_fault && fault->address < NULL_REGION ? "null pointer" : NULL;
}

static void describe_cause(const struct fault *fault, const struct fault_site *site, char *text)
{
    const char *finding = diagnosis(fault, site);

    format(text, TEXT_SIZE, "%s", trap_name(fault->frame.vector));
    if (fault->frame.vector == VECTOR_PAGE_FAULT)
        format_append(text, TEXT_SIZE, " %s %s address %#lx", access_kind(fault),
                      fault->frame.error_code & PAGE_FAULT_PRESENT ? "protected" : "unmapped",
                      fault->address);
    if (finding)
        format_append(text, TEXT_SIZE, " (%s)", finding);
}

static const struct symbol *function_at(const struct fault_site *site, uint64_t address)
{
    return symbol_at(object_at(site ? site->object : NULL, address), address);
}

/* After a call through a bad pointer, the top of the stack still names the caller. */
static const struct symbol *caller_on_stack(const struct fault *fault,
                                            const struct fault_site *site)
{
    uint64_t rsp = fault->frame.at.rsp;

    if (rsp % 8 || !paging_query(rsp, NULL, NULL))
        return NULL;
    return function_at(site, *(const uint64_t *)rsp - 1);
}

static void describe_place(const struct fault *fault, const struct fault_site *site, char *text)
{
    uint64_t rip = fault->frame.at.rip;
    const struct symbol *function = function_at(site, rip);
    const struct symbol *caller = function ? NULL : caller_on_stack(fault, site);

    if (function)
        format(text, TEXT_SIZE, "in %.200s+%#lx", function->name, rip - function->start);
    else if (rip >= GENERATED_BASE && paging_query(rip, NULL, NULL))
        format(text, TEXT_SIZE, "in the measuring window, at %#lx", rip);
    else if (caller)
        format(text, TEXT_SIZE, "at %#lx, called from %.200s", rip, caller->name);
    else
        format(text, TEXT_SIZE, "at %#lx, outside any known function", rip);
}

static void log_registers(const struct fault *fault, const struct symbol *function)
{
    const struct trap_frame *f = &fault->frame;
    const struct {
        const char *name;
        uint64_t value;
    } registers[] = {
        {"rip", f->at.rip},
        {"rsp", f->at.rsp},
        {"rflags", f->at.rflags},
        {"rax", f->rax},
        {"rbx", f->rbx},
        {"rcx", f->rcx},
        {"rdx", f->rdx},
        {"rsi", f->rsi},
        {"rdi", f->rdi},
        {"rbp", f->rbp},
        {"r8", f->r8},
        {"r9", f->r9},
        {"r10", f->r10},
        {"r11", f->r11},
        {"r12", f->r12},
        {"r13", f->r13},
        {"r14", f->r14},
        {"r15", f->r15},
        {"cs", f->at.cs},
        {"error", f->error_code},
        {"cr2", f->vector == VECTOR_PAGE_FAULT ? fault->address : 0},
    };

    for (size_t i = 0; i < COUNT_OF(registers); i += 3)
        log_note("%6s %016lx %5s %016lx %6s %016lx", registers[i].name, registers[i].value,
                 registers[i + 1].name, registers[i + 1].value, registers[i + 2].name,
                 registers[i + 2].value);
    log_result("fault");
    json_number("cpu", cpu_current()->index);
    json_number("vector", f->vector);
    json_string("function", function ? function->name : NULL);
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        json_hex(registers[i].name, registers[i].value);
    json_end();
}

enum status log_fault(const struct fault *fault, const struct fault_site *site)
{
    char cause[TEXT_SIZE], place[TEXT_SIZE];

    describe_place(fault, site, place);
    if (site && fault->frame.vector == VECTOR_NMI)
        return log_error(STATUS_TIMED_OUT, "%s timed out: stopped %s at the limit of %s seconds",
                         site->name, place,
                         format_ratio(site->limit_us, 1000000, site->limit_us % 1000 ? 6 : 3).text);
    describe_cause(fault, site, cause);
    if (site)
        log_error(STATUS_FAULT, "%s faulted: %s %s", site->name, cause, place);
    else
        log_error(STATUS_FAULT, "the image crashed: %s %s; please report this with the log", cause,
                  place);
    log_registers(fault, function_at(site, fault->frame.at.rip));
    return STATUS_FAULT;
}
