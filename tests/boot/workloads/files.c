/* Changes the files of a folder that has `old`, `sub/inner` and the link `way` to `sub`. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "show.h"

static struct stat status;
static char text[64];

static long size_of(const char *path)
{
    return stat(path, &status) ? -1 : status.st_size;
}

static void list(const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++)
        printf("%s/%s\n", path, entries[i]->d_name);
}

static void contents(void)
{
    int old = open("old", O_RDWR), made = open("new", O_RDWR | O_CREAT | O_EXCL, 0666);

    SHOW(made >= 0 && size_of("new") == 0);
    SHOW(read(old, text, 3) + text[0]);
    SHOW(pwrite(old, "xy", 2, 5000) + size_of("old"));
    SHOW(pread(old, text, 9, 4999) + text[0] + text[1]);
    SHOW(ftruncate(old, 2) + ftruncate(old, 9000) + pread(old, text, 4, 0) + text[1] + text[2]);
    SHOW(sendfile(made, old, &(off_t){1}, 10) + size_of("new"));
    SHOW(write(open("new", O_WRONLY | O_APPEND), "end", 3) + size_of("new"));

    char *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, made, 0);

    shared[0] = 'S';
    SHOW(pread(made, text, 1, 0) + text[0]);
    SHOW(pwrite(made, "W", 1, 1) + shared[1]);
    SHOW(unlink("new") + fstat(made, &status) + status.st_nlink + shared[0]);
    SHOW(open("old", O_CREAT | O_EXCL, 0666));
    SHOW(fchmod(old, 0640) + fstat(old, &status) + status.st_mode);
    SHOW(futimens(old, (struct timespec[]){{7, 0}, {7, 0}}) + fstat(old, &status) +
         status.st_mtime);
    SHOW(fsync(old) + fsync(999));
}

static void names(void)
{
    SHOW(size_of("way/inner"));
    SHOW(size_of("way/../old/"));
    SHOW(readlink("way", text, sizeof(text)) + text[0]);
    SHOW(open("way", O_RDONLY | O_NOFOLLOW));
    SHOW(symlink("ring", "ring") + open("ring", O_RDONLY));
    SHOW(symlink("later", "early") + (creat("early", 0600) >= 0) + size_of("later"));
    SHOW(link("old", "twin") + stat("old", &status) + status.st_nlink);
    SHOW(mkdir("sub", 0777));
    SHOW(rmdir("way/"));
    SHOW(rename("old", "absent/"));
    SHOW(symlink("", "empty"));
    SHOW(rmdir("sub"));
    SHOW(unlink("sub"));
    SHOW(rename("sub", "sub/below"));
    SHOW(rename("old", "sub"));
    SHOW(mkdir("top", 0777) + rename("sub", "top/moved") + size_of("top/moved/inner"));
    SHOW(size_of("way/inner"));
    SHOW(rename("twin", "top/moved/inner") + size_of("top/moved/inner"));
    list(".");
    list("top/moved");
    SHOW(chdir("top/moved") + size_of("../../old"));
    SHOW(strcmp(strrchr(getcwd(NULL, 0), '/'), "/moved"));
    SHOW(unlink("inner") + chdir("../..") + rmdir("top/moved") + rmdir("top"));
}

static void locks(void)
{
    int first = open("old", O_RDWR), second = open("old", O_RDWR);
    struct flock range = {.l_type = F_WRLCK, .l_start = 10, .l_len = 10};

    SHOW(flock(first, LOCK_EX));
    SHOW(flock(second, LOCK_SH | LOCK_NB));
    SHOW(fcntl(first, F_SETLK, &range));
    if (fork() == 0) {
        SHOW(fcntl(second, F_SETLK, &range));
        range.l_start = 15;
        SHOW(fcntl(second, F_GETLK, &range) + range.l_start + (range.l_pid == getppid()));
        range.l_start = 20;
        SHOW(fcntl(second, F_SETLK, &range));
        _exit(0);
    }
    wait(NULL);
    SHOW(close(first) + flock(second, LOCK_SH | LOCK_NB));
}

int main(void)
{
    contents();
    names();
    locks();
    return 0;
}
