#pragma once

#include "core/files.h"
#include "job/job.h"

// What a device process gets as files in memory, since its arrays are too large to send at each restart.

namespace tutti::detail {

/// A job with its data files, serialised once. The file is sealed, so no stray kernel can change it.
class SealedJob {
public:
    explicit SealedJob(const Job& job);

    int descriptor() const { return file_.get(); }

private:
    FileDescriptor file_;
};

/// Any number of processes may read one file at once.
Job read_sealed_job(int descriptor);

struct DeviceFiles {
    FileDescriptor job;
    FileDescriptor workload_cache;
};

/// A child inherits one extra descriptor. This gives a socket for that place, in which both files wait.
FileDescriptor offer_device_files(const SealedJob& job, const FileDescriptor& workload_cache);
DeviceFiles accept_device_files(const FileDescriptor& socket);

}  // namespace tutti::detail
