/* The image's sweep as a filter. Each line has a word and then the values of --sweep, between tabs.
 * It prints the word as each point has it, and nothing for options that are refused. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/request/sweep.h"

int main(void)
{
    char line[1024];
    const char *options[sizeof(line)];

    while (fgets(line, sizeof(line), stdin)) {
        const char *word = strtok(line, "\t\n");
        struct word_list list = {options, 0};
        struct problem problem;
        struct sweep sweep;

        while ((options[list.count] = strtok(NULL, "\t\n")))
            list.count++;
        uint64_t points = sweep_parse(&sweep, &list, &problem) ? sweep.points : 0;

        for (uint64_t point = 0; point < points; point++) {
            sweep_go_to(&sweep, point);
            char *text = malloc(sweep_substitute(&sweep.parameters, word, NULL));

            sweep_substitute(&sweep.parameters, word, text);
            printf("%s\t", text);
            free(text);
        }
        printf("\n");
    }
    return 0;
}
