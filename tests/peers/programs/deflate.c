/* Compresses a file of up to 8 MiB with zlib, and prints the size. */
#include <stdio.h>
#include <zlib.h>

static unsigned char text[8 << 20], packed[9 << 20];

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    uLongf size = sizeof(packed);

    if (!file || compress(packed, &size, text, fread(text, 1, sizeof(text), file)) != Z_OK)
        return 1;
    printf("%lu\n", size);
    return fclose(file);
}
