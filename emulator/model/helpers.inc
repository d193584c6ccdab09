/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that translated code calls. QEMU expands this list several times. */

/* A block starts in a new context, or at a time when a counter may have overflowed. */
DEF_HELPER_FLAGS_1(pmu_deadline, TCG_CALL_NO_WG, void, env)

/* A branch has retired: its Signal, the address after it, and its target if that is computed. */
DEF_HELPER_FLAGS_4(pmu_branch, TCG_CALL_NO_RWG, void, env, i32, i64, i64)

DEF_HELPER_FLAGS_2(pmu_load, TCG_CALL_NO_RWG, void, env, i64)
DEF_HELPER_FLAGS_2(pmu_store, TCG_CALL_NO_RWG, void, env, i64)
DEF_HELPER_FLAGS_2(pmu_flush_line, TCG_CALL_NO_RWG, void, env, i64)
DEF_HELPER_FLAGS_1(pmu_flush_all, TCG_CALL_NO_RWG, void, env)
DEF_HELPER_FLAGS_1(pmu_flush_tlb, TCG_CALL_NO_RWG, void, env)
DEF_HELPER_1(pmu_rdpmc, void, env)
