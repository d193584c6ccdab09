/* What `record` is to take, and how a sample lies in the buffer. */
#ifndef KERNEL_SAMPLE_SAMPLE_H
#define KERNEL_SAMPLE_SAMPLE_H

#include "lib/base.h"
#include "pmu/extra/lbr.h"

enum call_graph {
    CALL_GRAPH_NONE,
    CALL_GRAPH_FP,
    CALL_GRAPH_DWARF,
    CALL_GRAPH_LBR,
};

struct sample_options {
    uint64_t period, hertz; /* either or both are 0 */
    enum call_graph call_graph;
    uint64_t stack_size;     /* how much of the stack CALL_GRAPH_DWARF looks at */
    unsigned branch_kinds;   /* enum pmu_branch_kind; 0 for no branch records */
    unsigned branch_rings;   /* 0 for the event's */
    bool with_data;          /* the address, the latency and the source of an access */
    bool by_vector;          /* rather than by NMI */
    struct sample **buffers; /* for each of a team */
    struct sample *buffer;   /* this CPU's */
    uint64_t buffer_size;
};

/* Whether the image itself finds the callers. */
static inline bool samples_have_chains(const struct sample_options *options)
{
    return options->call_graph == CALL_GRAPH_FP || options->call_graph == CALL_GRAPH_LBR;
}

static inline bool samples_have_details(const struct sample_options *options)
{
    return options->with_data || options->branch_kinds || options->call_graph == CALL_GRAPH_DWARF;
}

static inline bool samples_need_lbr(const struct sample_options *options)
{
    return options->branch_kinds || options->call_graph == CALL_GRAPH_LBR;
}

/* What those records are to keep. */
static inline unsigned samples_lbr_kinds(const struct sample_options *options)
{
    return options->branch_kinds ? options->branch_kinds : PMU_BRANCH_CALL_STACK;
}

#define SAMPLE_TSC_BITS 56

/* In the buffer, one after the other, each followed by its details if it has any. */
struct sample {
    union {
        struct {
            uint32_t tsc_low, tsc_high; /* as RDTSC gives them */
        };
        struct {
            uint64_t tsc : SAMPLE_TSC_BITS;
            uint64_t depth : 8; /* only with chains */
        };
    };
    uint64_t address[]; /* each with the thread's tag */
};

/* The places in `address`. Only the first is there without chains. */
enum {
    ADDRESS_SAMPLED,
    ADDRESS_INTERRUPTED,  /* the same, unless the sample is precise */
    ADDRESS_TOP_OF_STACK, /* the word at RSP, or 0 */
    ADDRESS_CALLERS,      /* return addresses, or from branch records the calls themselves */
};

#define SAMPLE_SIZE(depth) (sizeof(struct sample) + (depth) * sizeof(uint64_t))

/* One that an unwinder may need: an address of code, or of a frame above it. */
struct stack_word {
    uint64_t value;  /* for the second kind, less RSP */
    uint32_t offset; /* from RSP */
    bool is_code;
};

struct sample_details {
    uint64_t data_address, data_source;
    uint32_t latency;
    uint8_t branch_room, branch_count; /* the second falls as some are dropped */
    uint16_t word_count;
    uint64_t interrupted;
    int64_t frame_offset;         /* RBP less RSP, or -1 if RBP points at no frame */
    struct pmu_branch branches[]; /* the newest first; then the words, the lowest first */
};

static inline size_t sample_depth(const struct sample *sample, const struct sample_options *options)
{
    return samples_have_chains(options) ? sample->depth : 1;
}

static inline struct sample_details *sample_details(const struct sample *sample,
                                                    const struct sample_options *options)
{
    return (struct sample_details *)&sample->address[sample_depth(sample, options)];
}

static inline struct stack_word *sample_words(const struct sample_details *details)
{
    return (struct stack_word *)&details->branches[details->branch_room];
}

static inline struct sample *sample_after(const struct sample *sample,
                                          const struct sample_options *options)
{
    struct sample_details *details = sample_details(sample, options);

    if (!samples_have_details(options))
        return (struct sample *)details;
    return (struct sample *)&sample_words(details)[details->word_count];
}

#endif
