#include "core/session/group_fields.h"
#include "core/trace/digest.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

struct RowBefore {
    TWINRUN_RECORD(RowBefore);
    TWINRUN_FIELD(std::int32_t, first) = 0;
    TWINRUN_FIELD(double, last) = 0;
};

struct RowAfter {
    TWINRUN_RECORD(RowAfter);
    TWINRUN_FIELD(std::int32_t, first) = 0;
    TWINRUN_FIELD(std::int64_t, added) = 7;
    TWINRUN_FIELD(double, last) = 0;
};

class NewField : public testing::Test {
protected:
    std::unique_lock<std::recursive_mutex> lock = hdf5::lock_library();
    ScratchFolder folder;
    hdf5::Group file{hdf5::open_file(folder / "f.h5", hdf5::Mode::create)};
    MissingFields missing;
};

TEST_F(NewField, AnOlderTableGivesItsDefaultAndKeepsItsDigest) {
    const std::vector<RowBefore> written{{1, 0.5}, {2, 1.5}};
    hdf5::write_table(file, "rows", written);
    const auto read = hdf5::read_table<RowAfter>(file, "rows", missing);
    EXPECT_THAT(read, testing::ElementsAre(RowAfter{1, 7, 0.5}, RowAfter{2, 7, 1.5}));
    EXPECT_EQ(digest(read, missing), digest(written));
    EXPECT_NE(digest(read), digest(written));
}

TEST_F(NewField, AnOlderGroupGivesItsDefaultAndKeepsItsDigest) {
    hdf5::write_fields(file, RowBefore{1, 0.5});
    RowAfter read;
    hdf5::read_fields(file, read, missing);
    EXPECT_EQ(read, (RowAfter{1, 7, 0.5}));
    EXPECT_EQ(digest(read, missing), digest(RowBefore{1, 0.5}));
}

TEST_F(NewField, ANewerTableIsRefusedBecauseItsColumnWouldGoUncompared) {
    hdf5::write_table(file, "rows", std::vector<RowAfter>{{}});
    EXPECT_THROW(hdf5::read_table<RowBefore>(file, "rows", missing), hdf5::UnknownColumns);
}

}  // namespace
}  // namespace twinrun::test
