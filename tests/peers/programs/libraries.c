/* Calls functions of real libraries that have one version for every CPU. One is loaded late. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

static _Alignas(64) char text[4096];

int main(void)
{
    void *sqlite = dlopen("libsqlite3.so.0", RTLD_NOW);
    int (*is_complete)(const char *) = (int (*)(const char *))dlsym(sqlite, "sqlite3_complete");
    unsigned long sum = 0;
    struct in_addr address;

    for (unsigned i = 0; i < 250; i++) {
        snprintf(text, sizeof(text), "%u.%u.3.4", i, i * 7 % 256);
        sum += strtol(text, NULL, 10) + inet_aton(text, &address) + is_complete(text);
        sum += adler32(1, (Bytef *)text, 16 * i) + crc32(0, (Bytef *)text, 16 * i);
    }
    return printf("%lu\n", sum) < 0;
}
