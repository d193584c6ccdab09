/* perf's event syntax. Expected codes are from the SDM's and APM's register layouts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "parsing.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define USER          PMU_RING_USER
#define KERNEL        PMU_RING_KERNEL

static struct pmu_event one(struct pmu_caps caps, const char *text)
{
    struct parsed parsed = parse(caps, text);

    if (!parsed.ok || parsed.count != 1)
        fail_msg("%s: %s", text, parsed.error.text);
    return parsed.events[0];
}

static void assert_label(const struct pmu_event_label *label, const char *text,
                         const char *modifiers)
{
    assert_int_equal(label->length, strlen(text));
    assert_memory_equal(label->text, text, label->length);
    assert_int_equal(label->modifiers_length, strlen(modifiers));
    assert_memory_equal(label->modifiers, modifiers, label->modifiers_length);
}

static void spellings_give_their_codes(void **state)
{
    static const struct {
        struct signature cpu;
        const char *text;
        uint64_t select;
        unsigned rings; /* 0 for both */
        uint32_t msr;
        uint64_t extra;
    } cases[] = {
        {SKYLAKE_CPU, "Instructions", .select = 0x00c0},
        {SKYLAKE_CPU, " CPU-CYCLES:u ", 0x003c, .rings = USER},
        {SKYLAKE_CPU, "branch-instructions:K", 0x00c4, .rings = KERNEL},
        {SKYLAKE_CPU, "branch-misses:ukhDH", .select = 0x00c5},
        {SKYLAKE_CPU, "r01c4", .select = 0x01c4},
        {SKYLAKE_CPU, "R0x1C4", .select = 0x01c4},
        {SKYLAKE_CPU, "r5111c4", 0x11c4, .rings = USER},
        {SKYLAKE_CPU, "r5111c4:k", 0x11c4, .rings = KERNEL},
        {SKYLAKE_CPU, "cpu/event=0xc4,umask=17,cmask=1,inv,edge/k", 0x18411c4, .rings = KERNEL},
        {SKYLAKE_CPU, "cpu/ event=0x3c , any=1 /:u", 0x20003c, .rings = USER},
        {SKYLAKE_CPU, "cpu/event=0x3c,in_tx,in_tx_cp=0,pc/", .select = 0x10008003c},
        {SKYLAKE_CPU, "cpu/umask=2,config=0x1c4/", .select = 0x02c4},
        {SKYLAKE_CPU, "cpu/config=0x1c4,umask=2/", .select = 0x02c4},
        {SKYLAKE_CPU, "cpu/r1c4,cmask=3/", .select = 0x30001c4},
        {SKYLAKE_CPU, "cpu/cycles,cmask=1,inv/", .select = 0x180003c},
        {SKYLAKE_CPU, "cycles/cmask=1/u", 0x100003c, .rings = USER},
        {SKYLAKE_CPU, "cpu_core/instructions/", .select = 0x00c0},
        {SKYLAKE_CPU, "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", 0x01b7, 0, 0x1a6, 0x10001},
        {SKYLAKE_CPU, "cpu/config=0x1bb,config1=0x3f84000001/", 0x01bb, 0, 0x1a7, 0x3f84000001},
        {SKYLAKE_CPU, "cycles:", .select = 0x003c},
        {SKYLAKE_CPU, "cycles:uPISWeb", 0x003c, .rings = USER},
        {SKYLAKE_CPU, "cpu/event,umask=2,freq=99,config2=0/", .select = 0x0201},
        {SKYLAKE_CPU, "cpu/event=0xc6,umask=1,frontend=0x11/", 0x01c6, 0, 0x3f7, 0x11},
        {SKYLAKE_CPU, "br_inst_retired.near_call:u", 0x02c4, .rings = USER},
        {SKYLAKE_CPU, "BR_INST_RETIRED:NEAR_CALL:k", 0x02c4, .rings = KERNEL},
        {SKYLAKE_CPU, "cpu/br_inst_retired.near_call,cmask=2/", .select = 0x20002c4},
        {SKYLAKE_CPU, "cpu/uops_issued.stall_cycles,inv=0/", .select = 0x100010e},
        {SKYLAKE_CPU, "skl::UOPS_ISSUED:ANY:k=0:u=1:e:i=1:c=2:t=0", 0x284010e, .rings = USER},
        {SKYLAKE_CPU, "inst_retired.any", .select = 0x0100},
        {SKYLAKE_CPU, "OFFCORE_RESPONSE_0:DMND_DATA_RD:DMND_RFO", 0x01b7, 0, 0x1a6, 0x10003},
        {SKYLAKE_CPU, "offcore_response_0.dmnd_rfo.l3_miss", 0x01b7, 0, 0x1a6, 0x3f84000002},
        {ICE_LAKE_CPU, "ocr.demand_data_rd.l3_miss", 0x01b7, 0, 0x1a6, 0x3fffc00001},
        {ICE_LAKE_CPU, "slots", .select = 0x0400},
        {CORE2_CPU, "L2_LD:BOTH_CORES:I_STATE", .select = 0xf129},
        {FUTURE_CPU, "longest_lat_cache.miss", .select = 0x412e},
        {ALDER_LAKE_P, "cpu_core/br_inst_retired.cond/", .select = 0x11c4},
        {ALDER_LAKE_E, "cpu_atom/event=0xc4,umask=0x7e/", .select = 0x7ec4},
        {ZEN4_CPU, "cpu/event=0x120,umask=1/", .select = 0x100000120},
        {ZEN4_CPU, "ex_ret_brn_tkn", .select = 0x00c4},
        {ZEN4_CPU, "RETIRED_SSE_AVX_FLOPS:MULT_FLOPS:DIV_FLOPS", .select = 0x0603},
        {ZEN4_CPU, "L1-icache-load-misses", .select = 0x10000188e},
        {K8_CPU, "K8-DC-refill-from-L2", .select = 0x1f42},
        {K8_CPU, "k8-dc-refill-from-l2/umask=3/u", 0x0342, .rings = USER},
        {K8_CPU, "DATA_CACHE_REFILLS:0x3:k", 0x0342, .rings = KERNEL},
        {K7_CPU, "k7-dc-writebacks:umask=0x10", .select = 0x1044},
        {SKYLAKE_CPU, "L1-dcache-load-misses", .select = 0x0151},
        {SKYLAKE_CPU, "l1d-read-miss", .select = 0x0151},
        {SKYLAKE_CPU, "L1-dcache-misses", .select = 0x0151},
        {SKYLAKE_CPU, "dTLB-stores", .select = 0x82d0},
        {SKYLAKE_CPU, "branch-load-misses", .select = 0x00c5},
        {ICE_LAKE_CPU, "LLC-store-misses", 0x01b7, 0, 0x1a6, 0x3fffc00002},
        {INTEL_CPU(0x6a), "LLC-stores", 0x01b7, 0, 0x1a6, 0x3f3ffc0002},
        {INTEL_CPU(0x8f), "LLC-store-misses", 0x012a, 0, 0x1a6, 0x3f3fc00002},
        {ALDER_LAKE_P, "LLC-loads:u", 0x012a, USER, 0x1a6, 0x10001},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct pmu_event event = one(caps_of(cases[i].cpu), cases[i].text);

        if (event.status != PMU_COUNTED || event.select != cases[i].select ||
            event.rings != (cases[i].rings ? cases[i].rings : PMU_RING_ALL) ||
            event.extra_msr != cases[i].msr || event.extra_value != cases[i].extra)
            fail_msg("%s: status %d, %#lx in rings %u, %#x = %#lx", cases[i].text, event.status,
                     event.select, event.rings, event.extra_msr, event.extra_value);
    }
}

static void what_cannot_be_counted_says_why(void **state)
{
    static const struct {
        struct signature cpu;
        const char *text;
        enum pmu_status status;
        const char *note;
    } cases[] = {
        {SKYLAKE_CPU, "task-clock", PMU_NOT_SUPPORTED, "tsc"},
        {SKYLAKE_CPU, "page-faults:u", PMU_NOT_SUPPORTED, "software event"},
        {ICE_LAKE_CPU, "topdown-retiring", PMU_NOT_SUPPORTED, "top-down register"},
        {SKYLAKE_CPU, "node-loads", PMU_NOT_SUPPORTED, "no event"},
        {SKYLAKE_CPU, "tsc:u", PMU_NOT_SUPPORTED, "clock"},
        {SKYLAKE_CPU, "cpu/event=0xc0,ldlat=3/", PMU_NOT_SUPPORTED, "filter"},
        {SKYLAKE_CPU, "cpu/event=0xb7,umask=1,ldlat=3/", PMU_NOT_SUPPORTED, "filter"},
        {SKYLAKE_CPU, "cpu/event=0xcd,umask=1,ldlat=30/", PMU_NOT_SUPPORTED, "PEBS"},
        {SKYLAKE_CPU, "mem_trans_retired.load_latency", PMU_NOT_SUPPORTED, "PEBS"},
        {SKYLAKE_CPU, "cycles:pp", PMU_NOT_SUPPORTED, "can only be sampled"},
        {SKYLAKE_CPU, "cycles:G", PMU_NOT_SUPPORTED, "drop the G"},
        {SKYLAKE_CPU, "cycles:h", PMU_NOT_SUPPORTED, "add u or k"},
        {SKYLAKE_CPU, "cpu/umask=1/", PMU_NOT_SUPPORTED, "names no event"},
        {SKYLAKE_CPU, "cpu/event=1,aux-output/", PMU_NOT_SUPPORTED, "driver"},
        {SKYLAKE_CPU, "power/energy-pkg/", PMU_NOT_SUPPORTED, "PMU"},
        {SKYLAKE_CPU, "uncore_cbox/event=0x0,umask=1/u", PMU_NOT_SUPPORTED, "PMU"},
        {SKYLAKE_CPU, "msr/aperf/", PMU_NOT_SUPPORTED, "PMU"},
        {SKYLAKE_CPU, "mem:0x1000/8:w", PMU_NOT_SUPPORTED, "breakpoint"},
        {SKYLAKE_CPU, "sched:sched_switch", PMU_NOT_SUPPORTED, "tracepoint"},
        {SKYLAKE_CPU, "L2-loads", PMU_NOT_SUPPORTED, "LLC"},
        {ALDER_LAKE_P, "cpu_atom/cycles/", PMU_NOT_SUPPORTED, "core type"},
        {ALDER_LAKE_P, "cpu_atom/topdown_fe_bound.all/", PMU_NOT_SUPPORTED, "core type"},
        {ALDER_LAKE_E, "cpu_core/event=0xc0/", PMU_NOT_SUPPORTED, "core type"},
        {ALDER_LAKE_E, "exe_activity.1_ports_util:u", PMU_NOT_SUPPORTED, "core type"},
        {ZEN4_CPU, "cpu_core/event=0xc4/", PMU_NOT_SUPPORTED, "core type"},
        {ZEN4_CPU, "cpu/event=0xc0,in_tx/", PMU_NOT_SUPPORTED, "only Intel"},
        {ZEN2_CPU, "ref-cycles/cmask=1/", PMU_NOT_SUPPORTED, "clock"},
        {ZEN2_CPU, "cache-misses/cmask=1/", PMU_SUBSTITUTE, "L2"},
        {ZEN2_CPU, "LLC-load-misses", PMU_SUBSTITUTE, "from memory"},
        {ZEN2_CPU, "L1-dcache-loads", PMU_SUBSTITUTE, "loads and stores"},
        {ZEN2_CPU, "LLC-loads", PMU_NOT_SUPPORTED, "L3"},
        {K8_CPU, "LLC-load-misses", PMU_NOT_SUPPORTED, "L3"},
        {INTEL_CPU(0x5c), "LLC-load-misses", PMU_NOT_SUPPORTED, "L3"},
        {FUTURE_CPU, "LLC-load-misses", PMU_SUBSTITUTE, "every kind"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct pmu_event event = one(caps_of(cases[i].cpu), cases[i].text);

        if (event.status != cases[i].status || !strstr(event.note, cases[i].note))
            fail_msg("%s: status %d, %s", cases[i].text, event.status, event.note);
    }
}

static void errors_name_the_cause_and_the_cure(void **state)
{
    static const char *const cases[][2] = {
        {"cycels", "unknown event 'cycels': did you mean 'cycles'?"},
        {"cycles,instr:u", "unknown event 'instr': did you mean 'instructions'?"},
        {"branch_misses", "'branch_misses': did you mean 'branch-misses'?"},
        {"L1-dcache-load-mises", "did you mean 'L1-dcache-load-misses'?"},
        {"br_inst_retired.naer_call", "did you mean 'br_inst_retired.near_call'?"},
        {"BR_INST_RETIRED:NAER_CALL:u", "did you mean 'br_inst_retired.near_call'?"},
        {"zzzzzz", "try a name from 'list'"},
        {"ex_ret_instr", "only other CPUs"},
        {"zzz_zzz.zzz", "bareperf tables"},
        {"frontend_retired:u", "'frontend_retired' needs a unit mask, as in 'frontend_retired."},
        {"UOPS_ISSUED:SLOW_LEA:STALL_CYCLES", "cannot be joined"},
        {"cpu/br_inst_retired,umask=0x81/", "'br_inst_retired' does not allow the unit-mask bits "
                                            "0x80"},
        {"icl::INST_RETIRED", "not this CPU's model"},
        {"cycles:z", "unknown modifier 'z'"},
        {"cycles:u=0:k=0", "no ring"},
        {"cpu/evnt=1/", "unknown term 'evnt'"},
        {"cpu/event=c4/", "needs a number"},
        {"cpu/event=0x1c4/", "'event=0x1c4' in 'cpu/event=0x1c4/' is too large"},
        {"cpu/event=1,inv=2/", "too large"},
        {"cpu/config=18446744073709551616/", "needs a number"},
        {"cpu/event=1", "'/' after them"},
        {"cpu/cycles,branches/", "named already"},
        {"cpu/cycles,name=/", "needs a value"},
        {"{cycles,branches", "needs a '}'"},
        {"{cycles,{branches}}", "cannot nest"},
        {"cycles}", "expected ','"},
        {"cycles branches", "expected ',' between 'cycles' and 'branches'"},
        {"", "name is missing"},
        {"cycles,,branches", "name is missing"},
        {"{}", "name is missing"},
        {"r1,r2,r3,r4,r5,r6,r7,r8,r9", "too many events at 'r9': the most is 8"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct parsed parsed = parse(CAPS(SKYLAKE_CPU), cases[i][0]);

        if (parsed.ok || parsed.count || !strstr(parsed.error.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], parsed.error.text);
    }
}

static void a_long_name_leaves_room_for_the_advice(void **state)
{
    char name[1000] = {0};

    (void)state;
    memset(name, 'x', sizeof name - 1);
    assert_non_null(strstr(parse(CAPS(K8_CPU), name).error.text, "xxx...': try a name"));
}

static void groups_keep_their_numbers_and_labels(void **state)
{
    static const unsigned groups[] = {1, 1, 0, 2, 3, 3};
    static const unsigned rings[] = {USER, PMU_RING_ALL, KERNEL, PMU_RING_ALL, KERNEL, KERNEL};
    struct pmu_caps caps = CAPS(SKYLAKE_CPU);
    struct parsed parsed = parse(caps, "{Cycles, r1c4:k}:u,cpu/event=1,umask=2/k,named{branches}");

    (void)state;
    parse_more(&parsed, &caps, NULL, "{r2c4,nonsense}");
    assert_false(parsed.ok);
    parse_more(&parsed, &caps, NULL, "{cpu/r2c4,name='a,b/}',period=1000/,r3c4}:k");
    assert_int_equal(parsed.count, LENGTH(groups));
    for (size_t i = 0; i < parsed.count; i++) {
        assert_int_equal(parsed.events[i].group, groups[i]);
        assert_int_equal(parsed.events[i].rings, rings[i]);
        assert_int_equal(parsed.labels[i].period, i == 4 ? 1000 : 0);
    }
    assert_label(&parsed.labels[0], "Cycles", "u");
    assert_label(&parsed.labels[2], "cpu/event=1,umask=2/k", "");
    assert_label(&parsed.labels[4], "a,b/}", "");
}

static void default_rings_yield_to_the_event(void **state)
{
    struct pmu_caps caps = CAPS(ZEN2_CPU);
    struct parsed out = {0};

    (void)state;
    assert_true(pmu_parse_events(&caps, NULL, "cycles,cycles:k,r5300c0,msr/tsc/", USER, out.events,
                                 out.labels, &out.count, PARSED_CAPACITY, &out.error));
    assert_int_equal(out.events[0].rings, USER);
    assert_int_equal(out.events[1].rings, KERNEL);
    assert_int_equal(out.events[2].rings, PMU_RING_ALL);
    assert_int_equal(out.events[3].slots, PMU_SLOT_BIT(PMU_SLOT_TSC));
}

static void names_parse_with_no_pmu_or_no_tables(void **state)
{
    struct pmu_caps caps = {0};
    struct parsed parsed = parse(caps, "cycles,LLC-loads,br_inst_retired.cond:u,ex_ret_brn");

    (void)state;
    assert_int_equal(parsed.count, 4);
    for (size_t i = 0; i < parsed.count; i++)
        assert_int_equal(parsed.events[i].status, PMU_NOT_SUPPORTED);
    assert_non_null(strstr(parse(caps, "cycels").error.text, "did you mean 'cycles'?"));

    caps = CAPS(SKYLAKE_CPU);
    parse_more(&parsed, &caps, NULL, "dTLB-load-misses");
    assert_int_equal(parsed.events[4].select, 0x0e08);
    parse_more(&parsed, &caps, NULL, "uops_issued.any");
    assert_false(parsed.ok);
}

static void llc_events_do_without_the_filter_registers(void **state)
{
    struct pmu_caps caps = CAPS(SKYLAKE_CPU);

    (void)state;
    caps.features &= ~PMU_HAS_OFFCORE_MSRS;
    assert_int_equal(one(caps, "LLC-load-misses").status, PMU_SUBSTITUTE);
    assert_int_equal(one(caps, "LLC-load-misses").select, 0x412e);
    assert_int_equal(one(caps, "LLC-stores").status, PMU_NOT_SUPPORTED);
    assert_int_equal(one(caps, "offcore_response_0").status, PMU_NOT_SUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_give_their_codes),
        cmocka_unit_test(what_cannot_be_counted_says_why),
        cmocka_unit_test(errors_name_the_cause_and_the_cure),
        cmocka_unit_test(a_long_name_leaves_room_for_the_advice),
        cmocka_unit_test(groups_keep_their_numbers_and_labels),
        cmocka_unit_test(default_rings_yield_to_the_event),
        cmocka_unit_test(names_parse_with_no_pmu_or_no_tables),
        cmocka_unit_test(llc_events_do_without_the_filter_registers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
