#include "worker/device/device_files.h"

#include <gtest/gtest.h>
#include <unistd.h>

namespace tutti::detail {
namespace {

TEST(DeviceFiles, EachProcessGetsTheWholeJobAndCannotChangeIt) {
    Job job;
    job.files["x.npy"] = std::string(100'000, 'x');
    job.measure.samples = 7;
    const SealedJob sealed(job);
    const FileDescriptor cache = anonymous_file();
    for (int start = 0; start < 2; ++start) {
        const DeviceFiles files = accept_device_files(offer_device_files(sealed, cache));
        const Job copy = read_sealed_job(files.job.get());
        EXPECT_EQ(copy.files, job.files);
        EXPECT_EQ(copy.measure.samples, 7U);
        EXPECT_EQ(::write(files.job.get(), "!", 1), -1);
        EXPECT_EQ(::ftruncate(files.job.get(), 0), -1);
        write_all(files.workload_cache.get(), "!", "the cache");
    }
    EXPECT_EQ(::lseek(cache.get(), 0, SEEK_END), 2);
}

}  // namespace
}  // namespace tutti::detail
