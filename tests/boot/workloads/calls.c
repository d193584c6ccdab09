/* Prints the outcome of many system calls. Linux's own run of it is the reference. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "show.h"

#define PAGE       4096L
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS  (MAP_PRIVATE | MAP_ANONYMOUS)

static __thread int thread_local_value = 7;
static int runs;

/* uname() writes to the address, and access() reads it. */
static int access_to(const char *address)
{
    if (syscall(SYS_access, address, F_OK) == -1 && errno == EFAULT)
        return PROT_NONE;
    return syscall(SYS_uname, address) == 0 ? READ_WRITE : PROT_READ;
}

static void files(const char *name)
{
    char text[16] = "";
    struct stat status;
    int file = open(name, O_RDONLY), twin = dup(file);

    SHOW(fstat(file, &status) + status.st_size + S_ISREG(status.st_mode));
    SHOW(stat(name, &status) + status.st_size);
    SHOW(read(file, text, 5) + text[4]);
    SHOW(lseek(twin, 0, SEEK_CUR));
    SHOW(pread(file, text, 9, 70000) + text[8]);
    SHOW(readv(file, (struct iovec[]){{text, 2}, {text + 2, 3}}, 2) + text[4]);
    SHOW(lseek(file, -3, SEEK_END));
    SHOW(read(twin, text, sizeof(text)));
    SHOW(lseek(file, 1L << 40, SEEK_SET) && read(file, text, 1));
    SHOW(lseek(file, -1, SEEK_SET));
    SHOW(write(file, text, 1));
    SHOW(dup2(file, 900));
    SHOW(close(file));
    SHOW(close(file));
    SHOW(fcntl(900, F_GETFL) & O_ACCMODE);
    SHOW(open("missing", O_RDONLY));
    SHOW(open(name, O_RDONLY | O_DIRECTORY));
    SHOW(isatty(1));
    SHOW(lseek(1, 0, SEEK_CUR));
    SHOW(read(0, text, 1));
    SHOW(read(open("/dev/zero", O_RDONLY), text, 4) + text[3]);
    SHOW(write(open("/dev/null", O_WRONLY), text, 4));
}

static void mapped_files(const char *name)
{
    int file = open(name, O_RDONLY);
    long size = lseek(file, 0, SEEK_END);
    char *shared = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    char *copy = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_PRIVATE, file, PAGE);
    char *later = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE, file, PAGE);

    SHOW(shared[size - 1]);
    SHOW(shared[size]);
    SHOW(access_to(shared));
    SHOW(++copy[1] - shared[PAGE + 1]);
    SHOW(mprotect(later, PAGE, READ_WRITE));
    SHOW(++later[1] - shared[PAGE + 1]);
    SHOW(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, file, 0));
    SHOW(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 1));
    SHOW(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, 999, 0));
}

static void mappings(void)
{
    char *reserved = mmap(NULL, 1L << 40, PROT_NONE, ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *pages = reserved + (1L << 30);

    SHOW(access_to(pages));
    SHOW(mprotect(pages, 4 * PAGE, READ_WRITE));
    SHOW(++pages[PAGE]);
    SHOW(mprotect(pages, 4 * PAGE, PROT_NONE) + access_to(pages));
    SHOW(mprotect(pages, 4 * PAGE, PROT_READ) + access_to(pages));
    SHOW(mprotect(pages, 4 * PAGE, READ_WRITE) + pages[PAGE]);
    SHOW(syscall(SYS_mremap, pages, 4 * PAGE, 8 * PAGE, 0));

    char *moved = mremap(pages, 4 * PAGE, 64 * PAGE, MREMAP_MAYMOVE);

    SHOW(moved != pages && moved[PAGE] == 1 && moved[63 * PAGE]++ == 0);
    SHOW(mprotect(pages, PAGE, PROT_READ));
    SHOW(mremap(moved, 64 * PAGE, 2 * PAGE, 0) == moved && !access_to(moved + 2 * PAGE));
    SHOW(mremap(moved, 2 * PAGE, 3 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, pages) == pages);
    SHOW(pages[PAGE]);
    SHOW(madvise(pages, 2 * PAGE, MADV_DONTNEED) + pages[PAGE]++);
    SHOW(mmap(pages, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    SHOW(((char *)mmap(pages, 2 * PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0))[PAGE]);
    SHOW(munmap(reserved, 1L << 40) + access_to(pages));
    SHOW(munmap(pages + 1, PAGE));
    SHOW(mmap(NULL, 0, READ_WRITE, ANONYMOUS, -1, 0));
    SHOW(mmap(NULL, -PAGE, READ_WRITE, ANONYMOUS, -1, 0));
    SHOW((unsigned long)mmap(NULL, PAGE, READ_WRITE, ANONYMOUS | MAP_32BIT, -1, 0) >> 31);

    char *code = mmap(NULL, PAGE, READ_WRITE, ANONYMOUS, -1, 0);

    memcpy(code, "\xb8\x2a\0\0\0\xc3", 7);
    SHOW(mprotect(code, PAGE, PROT_READ | PROT_EXEC));
    SHOW(((int (*)(void))code)());
}

static void heap(void)
{
    long start = syscall(SYS_brk, 0), end = start + 3 * PAGE;

    SHOW(syscall(SYS_brk, end) - start);
    SHOW(((char *)end)[-1]++);
    SHOW(syscall(SYS_brk, start) - start);
    SHOW(syscall(SYS_brk, end) - start + ((char *)end)[-1]);
    SHOW(syscall(SYS_brk, -1L) - start);
    SHOW(syscall(SYS_brk, start) - start);
}

static void bad_pointers(const char *name)
{
    static const unsigned long addresses[] = {
        0x8, 0x7ffffffffffc, 0x800000000000, 0xffff800000100000, 0xffffffff80000000, -4UL};
    int file = open(name, O_RDONLY);

    for (size_t i = 0; i < sizeof(addresses) / sizeof(*addresses); i++) {
        unsigned long bad = addresses[i];

        SHOW(syscall(SYS_write, 2, bad, 8));
        SHOW(syscall(SYS_writev, 2, bad, 1));
        SHOW(syscall(SYS_read, file, bad, 8));
        SHOW(syscall(SYS_open, bad, O_RDONLY));
        SHOW(syscall(SYS_fstat, file, bad));
        SHOW(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, bad));
        SHOW(syscall(SYS_getrandom, bad, 8, 0));
        SHOW(syscall(SYS_rt_sigprocmask, SIG_BLOCK, bad, 0, 8));
        SHOW(syscall(SYS_nanosleep, bad, 0));
    }
    SHOW(syscall(SYS_read, file, "read-only", 8));
}

static void the_rest(void)
{
    struct timespec before, after;
    struct utsname system;
    sigset_t set;
    int word = 1;

    clock_gettime(CLOCK_MONOTONIC, &before);
    SHOW(usleep(20000));
    clock_gettime(CLOCK_MONOTONIC, &after);
    SHOW((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >= 20000000);
    SHOW(time(NULL) > 1500000000);
    SHOW(uname(&system) == 0 && strcmp(system.machine, "x86_64") == 0);
    SHOW(getauxval(AT_PAGESZ) + strlen((const char *)getauxval(AT_PLATFORM)));
    SHOW(syscall(SYS_futex, &word, 1, 1));
    SHOW(syscall(SYS_futex, &word, 0, 0, NULL));
    SHOW(syscall(SYS_futex, &word, 0, 1, &(struct timespec){0, 1000}));
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    SHOW(sigprocmask(SIG_BLOCK, &set, NULL) + raise(SIGUSR1));
    SHOW(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
    SHOW(sigprocmask(SIG_UNBLOCK, &set, &set) + sigismember(&set, SIGUSR1));
    SHOW(raise(SIGCHLD));
    SHOW(syscall(SYS_getpmsg) + syscall(SYS_getpmsg) + syscall(9999));
}

/* Far below what the calls above touch. */
__attribute__((noinline)) static int mark_stack(void)
{
    volatile char *volatile deep = __builtin_alloca(1 << 20);

    return deep[0]++; /* NOLINT: what an untouched stack holds is the question */
}

int main(int argc, char **argv)
{
    if (runs++ || thread_local_value++ != 7 || mark_stack())
        return 9;
    for (int i = 1; i < argc; i++)
        printf("[%s]\n", argv[i]);
    files(argv[1]);
    mapped_files(argv[1]);
    mappings();
    heap();
    bad_pointers(argv[1]);
    the_rest();
    return 0;
}
