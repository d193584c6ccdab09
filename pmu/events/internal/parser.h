/*
 * What the parts of the parser share. An event's name, terms and modifiers each add to its
 * specification, in any order; pmu_spec_to_event() then makes the event.
 */
#ifndef PMU_EVENTS_PARSER_H
#define PMU_EVENTS_PARSER_H

#include "../../internal/cores.h"
#include "../../internal/support.h"
#include "../../internal/text.h"
#include "span.h"
#include "tables.h"

struct pmu_parser {
    const struct pmu_caps *caps;
    const struct pmu_event_tables *tables; /* may be NULL */
    struct pmu_parse_error *error;
    struct pmu_span item; /* the event being read, as far as is known, for messages */
};

struct pmu_spec {
    /* From the name. */
    struct pmu_span name;
    uint64_t select, extra;
    enum pmu_generic generic;
    const struct pmu_table_entry *entry; /* for a vendor name */
    bool tsc, needs_precision;
    const char *substitute;  /* what is counted instead, or NULL */
    const char *unsupported; /* why it cannot be counted, or NULL */

    /* From the terms and modifiers. */
    uint64_t term_fields, term_values; /* these replace parts of `select` */
    uint64_t filter;                   /* this replaces `extra`, if `has_filter` */
    bool has_filter;
    uint32_t filter_msr; /* the register that the term stands for; 0 for any */
    unsigned rings, excluded_rings;
    struct pmu_span label;
    uint64_t period;
    const char *caveat; /* a term that has no effect here, or NULL */
    bool weak;          /* its group may be split */
    unsigned precision;
};

/* PMU_CORE_TYPE_ATOM or PMU_CORE_TYPE_CORE, also where the part is not a hybrid. */
static inline enum pmu_core_type pmu_own_core_type(const struct pmu_caps *caps)
{
    if (caps->core_type != PMU_CORE_TYPE_ONLY)
        return caps->core_type;
    return PMU_IS_AMONG(caps, BONNELL, ARCTIC_WOLF) ? PMU_CORE_TYPE_ATOM : PMU_CORE_TYPE_CORE;
}

/* message.c */

enum pmu_parse_problem {
    PMU_PARSE_NAME_MISSING,
    PMU_PARSE_NESTED_GROUP,
    PMU_PARSE_GROUP_NOT_CLOSED,
    PMU_PARSE_COMMA_EXPECTED,
    PMU_PARSE_TOO_MANY_EVENTS,
    PMU_PARSE_TERMS_NOT_CLOSED,
    PMU_PARSE_SECOND_NAME,
    PMU_PARSE_UNKNOWN_EVENT,
    PMU_PARSE_MISSPELT_EVENT,
    PMU_PARSE_OTHER_MODEL,
    PMU_PARSE_UNKNOWN_TERM,
    PMU_PARSE_NUMBER_EXPECTED,
    PMU_PARSE_NUMBER_TOO_LARGE,
    PMU_PARSE_EMPTY_LABEL,
    PMU_PARSE_UMASK_MISSING,
    PMU_PARSE_UMASKS_CLASH,
    PMU_PARSE_UMASK_REFUSED,
    PMU_PARSE_UNKNOWN_MODIFIER,
    PMU_PARSE_NO_RING,
    PMU_PARSE_TOO_PRECISE,
};

/* These word the error, which `part` of the input caused, and return false. Some have details. */
bool pmu_parse_fail(const struct pmu_parser *parser, enum pmu_parse_problem problem,
                    struct pmu_span part);
bool pmu_parse_fail_with(const struct pmu_parser *parser, enum pmu_parse_problem problem,
                         struct pmu_span part, const char *first, const char *second);

/* Fails over a name that this CPU lacks, with the nearest one that it has. */
bool pmu_fail_unknown(const struct pmu_parser *parser, struct pmu_span name);

/* terms.c */

/* Whether a word is meant as a term: a known key, a bare unit mask, or anything with a '='. */
bool pmu_is_term(struct pmu_span word);

/* Applies "KEY" or "KEY=VALUE". */
bool pmu_apply_term(const struct pmu_parser *parser, struct pmu_span term, struct pmu_spec *spec);

/* Whether a word is made of perf's modifier letters. */
bool pmu_is_modifiers(struct pmu_span word);

/* Applies a run of perf's modifier letters. */
bool pmu_apply_modifiers(const struct pmu_parser *parser, struct pmu_span letters,
                         struct pmu_spec *spec);

/* Applies what follows a name: modifier letters and libpfm4's attributes, each after a ':'. */
bool pmu_apply_suffixes(const struct pmu_parser *parser, struct pmu_span text,
                        struct pmu_spec *spec);

/* spec.c */

void pmu_clear_spec(struct pmu_spec *spec);

/* Applies a name of any kind, with its unit masks and suffixes. */
bool pmu_apply_name(const struct pmu_parser *parser, struct pmu_span text, struct pmu_spec *spec);

void pmu_apply_generic(const struct pmu_caps *caps, enum pmu_generic generic,
                       struct pmu_spec *spec);

bool pmu_spec_to_event(const struct pmu_parser *parser, const struct pmu_spec *spec,
                       unsigned default_rings, struct pmu_event *event);

/* precise.c */

/* Returns false, with no error written, unless `name` is mem-loads or mem-stores. */
bool pmu_apply_memory_event(const struct pmu_caps *caps, struct pmu_span name,
                            struct pmu_spec *spec);

/* Applies one of the terms of ibs_op//, or with an empty span makes the event that has none.
 * Returns false, with no error written, for any other term. */
bool pmu_apply_ibs_term(const struct pmu_caps *caps, struct pmu_span term, struct pmu_spec *spec);

/* cache.c */

enum {
    PMU_CACHE_EVENTS = 42
};

/* Returns false, with no error written, unless `name` is one of perf's cache events. */
bool pmu_apply_cache(const struct pmu_caps *caps, struct pmu_span name, struct pmu_spec *spec);

/* Writes the usual spelling of the index-th one, and returns its description. */
const char *pmu_cache_name(unsigned index, char name[PMU_NAME_SIZE]);

/* vendor.c */

/* How much of a text a table could read as an event with its unit masks. */
struct pmu_match {
    struct pmu_located_table from;       /* none if no table has the event */
    const struct pmu_table_entry *entry; /* the last unit mask, or else the event */
    const char *end;
    uint64_t select, extra;
    bool clash; /* its unit masks cannot be joined */
};

/* This CPU's table from a source, if it has one. */
struct pmu_located_table pmu_own_table(const struct pmu_parser *parser, unsigned source);

/* The best match in this CPU's tables. */
void pmu_match_vendor(const struct pmu_parser *parser, struct pmu_span text,
                      struct pmu_match *match);

/* Whether this CPU's table from a source has the whole name. */
bool pmu_known_from(const struct pmu_parser *parser, unsigned source, struct pmu_span name);

/* Whether any CPU's table has the name. */
bool pmu_known_anywhere(const struct pmu_parser *parser, struct pmu_span name);

/* Applies the vendor name that starts `text`, and drops it from there. */
bool pmu_apply_vendor(const struct pmu_parser *parser, struct pmu_span *text,
                      struct pmu_spec *spec);

/* list.c */

/* Calls back with each name, countable here or not. `source` is PMU_SOURCES but for vendor names.
 */
typedef void pmu_name_visitor(void *context, struct pmu_named_event *named, unsigned source);
void pmu_visit_names(const struct pmu_parser *parser, pmu_name_visitor *visit, void *context);

#endif
