/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that translated code calls. QEMU expands this list several times. */

/* A block starts in a new context, or at a time when a counter may have overflowed. */
DEF_HELPER_FLAGS_1(pmu_deadline, TCG_CALL_NO_WG, void, env)

/* A Segment has retired: the Signal of its last branch, and that's target if it is computed. */
DEF_HELPER_FLAGS_4(pmu_segment, TCG_CALL_NO_RWG, void, env, cptr, i32, i64)

/* One element of a REP string: its address, and whether it is stored. */
DEF_HELPER_FLAGS_3(pmu_string_access, TCG_CALL_NO_RWG, void, env, i64, i32)

/* Does most of a REP STOS or MOVS: the size of an element, and whether it is the second. */
DEF_HELPER_3(pmu_bulk_string, void, env, i32, i32)

DEF_HELPER_FLAGS_2(pmu_flush_line, TCG_CALL_NO_RWG, void, env, i64)
DEF_HELPER_FLAGS_1(pmu_flush_all, TCG_CALL_NO_RWG, void, env)
DEF_HELPER_FLAGS_1(pmu_flush_tlb, TCG_CALL_NO_RWG, void, env)
DEF_HELPER_1(pmu_rdpmc, void, env)
