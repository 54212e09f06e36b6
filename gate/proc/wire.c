#include "proc/wire.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>

bool wire_send(int socket, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

bool wire_receive(int socket, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(socket, (char *)data + done, size - done, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

typedef struct {
    struct msghdr header;
    struct iovec payload;
    char byte;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} DescriptorMessage;

static struct cmsghdr *prepare_message(DescriptorMessage *message) {
    *message = (DescriptorMessage){.payload = {&message->byte, 1}};
    message->header = (struct msghdr){.msg_iov = &message->payload,
                                      .msg_iovlen = 1,
                                      .msg_control = message->control,
                                      .msg_controllen = sizeof message->control};
    return (struct cmsghdr *)message->control;
}

bool wire_send_descriptor(int socket, int descriptor) {
    DescriptorMessage message;
    struct cmsghdr *control = prepare_message(&message);
    control->cmsg_len = CMSG_LEN(sizeof descriptor);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    return sendmsg(socket, &message.header, MSG_NOSIGNAL) == 1;
}

int wire_receive_descriptor(int socket) {
    DescriptorMessage message;
    struct cmsghdr *control = prepare_message(&message);
    int descriptor = -1;
    if (recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC) == 1 && control->cmsg_type == SCM_RIGHTS)
        memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
    return descriptor;
}
