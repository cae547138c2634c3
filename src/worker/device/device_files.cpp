#include "worker/device/device_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include "core/serialize.h"

namespace tutti::detail {
namespace {

/// A file opened by this path has a position of its own, which an inherited descriptor has not.
std::string path_of_descriptor(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

using DescriptorPair = std::array<int, 2>;

/// One byte, with room for two descriptors beside it.
struct DescriptorMessage {
    DescriptorMessage() = default;
    DescriptorMessage(const DescriptorMessage&) = delete;
    DescriptorMessage& operator=(const DescriptorMessage&) = delete;

    char byte = 0;
    iovec data{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(DescriptorPair))> control{};
    msghdr header{
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

SealedJob::SealedJob(const Job& job) : file_(::memfd_create("tutti-job", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    if (!file_) fail_with_errno("cannot create a file in memory");
    std::ofstream stream(path_of_descriptor(file_.get()), std::ios::binary);
    cereal::BinaryOutputArchive archive(stream);
    archive(job);
    write_shared_files(stream, job.arrays);
    stream.close();
    if (!stream) fail_with_errno("cannot copy the job for the device");
    if (::fcntl(file_.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) != 0)
        fail_with_errno("cannot seal the copy of the job");
}

Job read_sealed_job(int descriptor) {
    std::ifstream stream(path_of_descriptor(descriptor), std::ios::binary);
    if (!stream) fail_with_errno("cannot read the copy of the job");
    cereal::BinaryInputArchive archive(stream);
    Job job;
    archive(job);
    job.arrays = map_shared_files(stream, descriptor);
    return job;
}

FileDescriptor offer_device_files(const SealedJob& job, const FileDescriptor& workload_cache) {
    DescriptorPair ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_with_errno("socketpair");
    const FileDescriptor near_end(ends[0]);
    FileDescriptor far_end(ends[1]);

    const DescriptorPair files{job.descriptor(), workload_cache.get()};
    DescriptorMessage message;
    cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof files);
    std::memcpy(CMSG_DATA(rights), files.data(), sizeof files);
    if (::sendmsg(near_end.get(), &message.header, MSG_NOSIGNAL) != 1)
        fail_with_errno("cannot hand the job to a device process");
    return far_end;
}

DeviceFiles accept_device_files(const FileDescriptor& socket) {
    DescriptorMessage message;
    if (::recvmsg(socket.get(), &message.header, MSG_CMSG_CLOEXEC) < 0)
        fail_with_errno("cannot receive the job");
    DescriptorPair files{};
    const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
    if (rights == nullptr || rights->cmsg_len != CMSG_LEN(sizeof files))
        throw std::runtime_error("the job's files did not reach the device process");
    std::memcpy(files.data(), CMSG_DATA(rights), sizeof files);
    return {FileDescriptor(files[0]), FileDescriptor(files[1])};
}

}  // namespace tutti::detail
