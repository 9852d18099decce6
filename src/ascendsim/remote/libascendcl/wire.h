// The messages between a host and its machine. remote/wire.py is the other end, and says what each holds.
#pragma once
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "wire_kinds.h"

namespace ascendsim::client {

struct Message {
    Kind kind;
    std::vector<uint64_t> words = {};
    std::vector<std::string> blobs = {};
};

class Channel {
public:
    explicit Channel(int socket) : socket_(socket) {}
    Channel(const Channel&) = delete;
    ~Channel() { close(socket_); }

    // `file`, if given, travels with the message.
    bool Send(const Message& message, int file = -1)
    {
        std::string data(sizeof(Header), '\0');
        for (uint64_t word : message.words) Append(data, word);
        for (const std::string& blob : message.blobs) Append(data, blob.size());
        for (const std::string& blob : message.blobs) data += blob;
        Header header{VERSION, message.kind, uint32_t(message.words.size()), uint32_t(message.blobs.size()),
                      uint32_t(data.size() - sizeof(Header))};
        std::memcpy(data.data(), &header, sizeof header);
        for (size_t done = 0; done < data.size();) {
            Packet packet(data.data() + done, data.size() - done);
            if (file >= 0 && done == 0) packet.Attach(file);
            ssize_t sent = sendmsg(socket_, &packet.header, MSG_NOSIGNAL);
            if (sent < 0 && errno != EINTR) return false;
            if (sent > 0) done += sent;
        }
        return true;
    }

    bool Receive(Message& message, int* file = nullptr)
    {
        Header header;
        if (!Fill(&header, sizeof header, file) || header.version != VERSION) return false;
        message.kind = header.kind;
        message.words.resize(size_t{header.words} + header.blobs);
        if (!Fill(message.words.data(), 8 * message.words.size())) return false;
        message.blobs.resize(header.blobs);
        for (uint32_t i = 0; i < header.blobs; ++i) {
            message.blobs[i].resize(message.words[header.words + i]);
            if (!Fill(message.blobs[i].data(), message.blobs[i].size())) return false;
        }
        message.words.resize(header.words);
        return true;
    }

private:
    struct Header {
        uint16_t version;
        Kind kind;
        uint32_t words, blobs, size;
    };

    struct Packet {
        iovec span;
        msghdr header{};
        alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};

        Packet(void* data, size_t size) : span{data, size}
        {
            header.msg_iov = &span;
            header.msg_iovlen = 1;
        }
        void MakeRoomForFile()
        {
            header.msg_control = control;
            header.msg_controllen = sizeof control;
        }
        void Attach(int file)
        {
            MakeRoomForFile();
            cmsghdr* rights = CMSG_FIRSTHDR(&header);
            rights->cmsg_level = SOL_SOCKET;
            rights->cmsg_type = SCM_RIGHTS;
            rights->cmsg_len = CMSG_LEN(sizeof file);
            std::memcpy(CMSG_DATA(rights), &file, sizeof file);
        }
    };

    static void Append(std::string& data, uint64_t word) { data.append(reinterpret_cast<char*>(&word), sizeof word); }

    bool Fill(void* data, size_t size, int* file = nullptr)
    {
        for (size_t done = 0; done < size;) {
            Packet packet(static_cast<char*>(data) + done, size - done);
            if (file) packet.MakeRoomForFile();
            ssize_t got = recvmsg(socket_, &packet.header, MSG_CMSG_CLOEXEC);
            if (got < 0 && errno == EINTR) continue;
            if (got <= 0) return false;
            if (cmsghdr* rights = CMSG_FIRSTHDR(&packet.header)) std::memcpy(file, CMSG_DATA(rights), sizeof *file);
            done += got;
        }
        return true;
    }

    int socket_;
};

}  // namespace ascendsim::client
