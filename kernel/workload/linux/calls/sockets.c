/* There is no network, and no socket has a name. Runtimes use pairs of local ones as pipes. */
#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/files/pipe.h"
#include "lib/libc.h"
#include "lib/string.h"

/* From socket(2), unix(7), socket(7) and send(2). Linux's headers leave them to the C library. */
enum {
    AF_UNIX = 1,
    SOCK_STREAM = 1,
    SOCK_SEQPACKET = 5,
    SOCK_TYPE_MASK = 0xf,
    SOL_SOCKET = 1,
    SO_TYPE = 3,
    SO_ERROR = 4,
    SHUT_RD = 0,
    SHUT_WR = 1,
    SHUT_RDWR = 2,
    MSG_DONTWAIT = 0x40,
    MSG_NOSIGNAL = 0x4000,
    MSG_CMSG_CLOEXEC = 0x40000000,
};

struct message_header {
    uint64_t name;
    uint32_t name_size;
    uint64_t vector, count, control, control_size;
    uint32_t flags;
};

static int64_t refuse_family(uint32_t family)
{
    remark("asked for a socket of family %u, and bareperf has no network", family);
    return -EAFNOSUPPORT;
}

int64_t sys_socket(const uint64_t *argument)
{
    if ((uint32_t)argument[0] != AF_UNIX)
        return refuse_family(argument[0]);
    return file_install(socket_create(argument[1] & O_NONBLOCK), argument[1]);
}

int64_t sys_socketpair(const uint64_t *argument)
{
    struct open_file *ends[2];

    if ((uint32_t)argument[0] != AF_UNIX)
        return refuse_family(argument[0]);
    socket_pair_create(ends, argument[1] & O_NONBLOCK,
                       (argument[1] & SOCK_TYPE_MASK) != SOCK_STREAM);
    return file_install_pair(ends, argument[1], argument[3]);
}

static int64_t check_socket(uint32_t descriptor)
{
    const struct open_file *file = file_at(descriptor);

    return !file                                                              ? -EBADF
           : file->type != &pipe_type || node_type(file->node) != NODE_SOCKET ? -ENOTSOCK
                                                                              : 0;
}

/* glibc asks for its name service cache before it reads /etc/passwd, and does without. */
int64_t sys_connect(const uint64_t *argument)
{
    struct {
        uint16_t family;
        char path[109];
    } address = {0};
    int64_t error = check_socket(argument[0]);

    if (error || (error = user_read(&address, argument[1],
                                    min_u64((uint32_t)argument[2], sizeof(address) - 1))))
        return error;
    if (!name_matches(address.path, "*/nscd/socket"))
        remark("tried to connect to '%s', but the host's sockets are out of reach", address.path);
    return -ENOENT;
}

int64_t sys_shutdown(const uint64_t *argument)
{
    uint32_t how = argument[1];
    int64_t error = how > SHUT_RDWR ? -EINVAL : check_socket(argument[0]);

    if (!error)
        pipe_shut_down(file_at(argument[0]), how != SHUT_WR, how != SHUT_RD);
    return error;
}

/* Turns MSG_ flags into those of file_transfer(). */
static int64_t check_transfer(uint32_t descriptor, uint32_t given, unsigned *flags)
{
    *flags =
        (given & MSG_DONTWAIT ? O_NONBLOCK : 0) | (given & MSG_NOSIGNAL ? TRANSFER_NO_SIGNAL : 0);
    if (given & ~(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_CMSG_CLOEXEC))
        return lacking(EOPNOTSUPP, "gave send or recv the flags %#x", given);
    return check_socket(descriptor);
}

static int64_t transfer(const uint64_t *argument, bool writes)
{
    unsigned flags;
    int64_t error = check_transfer(argument[0], argument[3], &flags);

    return error ? error
                 : file_transfer(file_at(argument[0]), writes, argument[1], argument[2], flags);
}

int64_t sys_sendto(const uint64_t *argument)
{
    return transfer(argument, true);
}

int64_t sys_recvfrom(const uint64_t *argument)
{
    int64_t error = user_write_if_asked(argument[5], &(uint32_t){0}, sizeof(uint32_t));

    return error ? error : transfer(argument, false);
}

static int64_t transfer_message(const uint64_t *argument, bool writes)
{
    struct message_header header;
    unsigned flags;
    int64_t result = check_transfer(argument[0], argument[2], &flags);

    if (result || (result = user_read(&header, argument[1], sizeof(header))))
        return result;
    if (writes && header.control_size)
        return lacking(EOPNOTSUPP, "gave sendmsg ancillary data");
    result = file_transfer_vector(file_at(argument[0]), writes, header.vector, header.count, flags);
    header.name_size = header.flags = header.control_size = 0;
    return !writes && result >= 0 && user_write(argument[1], &header, sizeof(header)) ? -EFAULT
                                                                                      : result;
}

int64_t sys_sendmsg(const uint64_t *argument)
{
    return transfer_message(argument, true);
}

int64_t sys_recvmsg(const uint64_t *argument)
{
    return transfer_message(argument, false);
}

static int64_t write_sized(uint64_t address, uint64_t size_address, uint32_t value, uint32_t size)
{
    uint32_t room;

    if (user_read(&room, size_address, sizeof(room)) ||
        user_write(address, &value, min_u64(room, size)))
        return -EFAULT;
    return user_write(size_address, &size, sizeof(size));
}

int64_t sys_getsockname(const uint64_t *argument)
{
    int64_t error = check_socket(argument[0]);

    return error ? error : write_sized(argument[1], argument[2], AF_UNIX, sizeof(uint16_t));
}

int64_t sys_getsockopt(const uint64_t *argument)
{
    uint32_t option = argument[2];
    int64_t error = check_socket(argument[0]);

    if (error)
        return error;
    if ((uint32_t)argument[1] != SOL_SOCKET || (option != SO_TYPE && option != SO_ERROR))
        return lacking(ENOPROTOOPT, "asked for the socket option %u", option);
    uint32_t type = socket_keeps_messages(file_at(argument[0])) ? SOCK_SEQPACKET : SOCK_STREAM;

    return write_sized(argument[3], argument[4], option == SO_TYPE ? type : 0, sizeof(uint32_t));
}

int64_t sys_setsockopt(const uint64_t *argument)
{
    int64_t error = check_socket(argument[0]);

    return error ? error : lacking(0, "set the socket option %u", (uint32_t)argument[2]);
}
