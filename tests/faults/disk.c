/* Preloaded into the server to stand in for its disk. Files in the working folder switch the faults on. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_on(const char *fault) { return access(fault, F_OK) == 0; }

/* Keeps what a power cut would leave of a database file: its content at the last sync, as NAME.synced. */
static void keep(int file) {
    char link[64], path[PATH_MAX] = {0}, partial[PATH_MAX + 16], synced[PATH_MAX + 16], block[1 << 16];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) < 0) abort();
    if (!strstr(path, "/votum.db")) return;
    snprintf(partial, sizeof partial, "%s.partial", path);
    snprintf(synced, sizeof synced, "%s.synced", path);
    int copy = open(partial, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ssize_t length;
    for (off_t at = 0; (length = pread(file, block, sizeof block, at)) > 0; at += length)
        if (write(copy, block, length) != length) abort();
    if (length < 0 || close(copy) || rename(partial, synced)) abort();
}

int fsync(int file) {
    while (is_on("sync-stalls")) {
        close(open("sync-is-stalled", O_WRONLY | O_CREAT, 0600));
        usleep(5000);
    }
    if (is_on("sync-fails")) {
        errno = EIO;
        return -1;
    }
    if (!is_on("sync-lies")) keep(file);
    return 0;
}

int fdatasync(int file) { return fsync(file); }
