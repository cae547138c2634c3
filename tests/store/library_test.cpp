#include <fcntl.h>
#include <gtest/gtest.h>
#include <hdf5.h>

#include <csignal>
#include <future>

#include "store/sample_results.h"
#include "store/store.h"
#include "support/scratch.h"

// The store as a guest in another program.

namespace tutti::detail::testing {
namespace {

TEST(StoreAsLibrary, LeavesSignalsAlone) {
    const Scratch scratch;
    const auto before = std::signal(SIGXFSZ, SIG_DFL);
    open_store(scratch.path("r.h5"), false)->append(JobRecord{});
    save_results(scratch.path("r.h5"), {}, true);
    EXPECT_EQ(std::signal(SIGXFSZ, before), SIG_DFL);
}

TEST(StoreAsLibrary, NeitherUsesNorChangesTheProgramsHdf5ErrorPrinting) {
    const Scratch scratch;
    scratch.write("r.h5", "not HDF5");
    int printed = 0;
    const auto count = [](hid_t, void* counter) -> herr_t { return ++*static_cast<int*>(counter); };
    ASSERT_GE(H5Eset_auto2(H5E_DEFAULT, count, &printed), 0);
    EXPECT_THROW(load_results(scratch.path("r.h5")), InputError);
    EXPECT_EQ(printed, 0);
    EXPECT_LT(H5Fopen(scratch.path("r.h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), 0);
    EXPECT_EQ(printed, 1);
    ASSERT_GE(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr), 0);
}

TEST(StoreAsLibrary, ThreadsWriteAndReadAtOnce) {
    const Scratch scratch;
    const Results results = results_of(version_2_records());
    save_results(scratch.path("common.h5"), results, false);
    const auto work = [&](const std::string& path) {
        for (int round = 0; round < 3; ++round) {
            save_results(path, load_results(scratch.path("common.h5")), true);
        }
        return bytes_of(load_results(path));
    };
    std::vector<std::future<std::string>> threads;
    for (const char* name : {"a.h5", "b.h5", "c.h5", "d.h5"})
        threads.push_back(std::async(std::launch::async, work, scratch.path(name)));
    for (auto& thread : threads) EXPECT_EQ(thread.get(), bytes_of(results));
}

TEST(StoreAsLibrary, AWriterKeepsOthersOutEvenAfterItsOwnProcessHasRead) {
    const Scratch scratch;
    const std::string path = scratch.path("r.h5");
    const auto store = open_store(path, false);
    store->append(JobRecord{});
    load_results(path);
    EXPECT_TRUE(has_writer(path));
    EXPECT_NE(input_error_of([&] { open_store(path, false); }).find("another writer"), std::string::npos);

    const FileDescriptor file(::open((path + ".lock").c_str(), O_RDWR | O_CLOEXEC));
    ASSERT_TRUE(file);
    struct flock whole_file {
        .l_type = F_WRLCK, .l_whence = SEEK_SET
    };
    EXPECT_NE(::fcntl(file.get(), F_SETLK, &whole_file), 0);
    EXPECT_NE(::fcntl(file.get(), F_OFD_SETLK, &whole_file), 0);
}

}  // namespace
}  // namespace tutti::detail::testing
