/* For each line of input, the value of that expression. A name stands for its CRC-32, modulo 1000.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/metric/expression.h"
#include "lib/crc32.h"

void *memory_scratch(uint64_t size, uint64_t alignment);

void *memory_scratch(uint64_t size, uint64_t alignment)
{
    (void)alignment;
    return calloc(1, size);
}

static double read_leaf(void *context, const struct node *leaf)
{
    (void)context;
    return leaf->kind == NODE_HAS_EVENT ? 1
                                        : crc32_update(0, leaf->name, strlen(leaf->name)) % 1000;
}

int main(void)
{
    static char line[1 << 16];
    struct problem problem;

    while (fgets(line, sizeof line, stdin)) {
        const struct node *tree = expression_parse(line, &problem);

        if (tree)
            printf("%a\n", expression_value(tree, read_leaf, NULL));
        else
            printf("error: %s\n", strtok(problem.text, "\n"));
    }
    return 0;
}
