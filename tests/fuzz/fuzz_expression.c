/* perf's expressions: one that is accepted is no deeper than the limit, and has a value. */
#include <stdlib.h>
#include <string.h>

#include "arch/memory.h"
#include "kernel/metric/expression.h"

static _Alignas(16) char scratch[1 << 16];
static size_t used;

void *memory_scratch(uint64_t size, uint64_t alignment)
{
    size_t start = align_up(used, alignment);

    if (start > sizeof(scratch) || size > sizeof(scratch) - start)
        return NULL;
    used = start + size;
    return memset(scratch + start, 0, size);
}

static double read_leaf(void *context, const struct node *leaf)
{
    (void)context;
    return (double)strlen(leaf->name) - 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct problem problem = {""};

    used = 0;

    const struct node *tree = expression_parse(text, &problem);

    if (tree ? tree->depth > MAX_EXPRESSION_DEPTH : !*problem.text)
        abort();
    if (tree)
        expression_value(tree, read_leaf, NULL);
    free(text);
    return 0;
}
