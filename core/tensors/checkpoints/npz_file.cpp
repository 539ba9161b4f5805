#include <zip.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/tensors/checkpoints/containers.h"
#include "core/tensors/checkpoints/npy_file.h"

namespace twinrun {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

struct Entry {
    std::string name;
    std::uint64_t size = 0;
};

[[noreturn]] void throw_unreadable(const std::string& source, const std::string& cause) {
    throw Error("Cannot unpack " + source + " (" + cause + "): copy or save it again.");
}

Archive open_archive(const InputFile& file) {
    int code = 0;
    Archive archive(zip_open(file.name().c_str(), ZIP_RDONLY, &code), zip_discard);
    if (!archive) {
        throw_unreadable(file.name(), "it is cut off, or no zip archive");
    }
    return archive;
}

std::vector<Entry> list_entries(const Archive& archive, const InputFile& file) {
    const zip_int64_t count = zip_get_num_entries(archive.get(), 0);
    check_checkpoint_size(0, count, file.name());
    std::vector<Entry> entries;
    for (zip_int64_t index = 0; index < count; ++index) {
        zip_stat_t status{};
        if (zip_stat_index(archive.get(), index, 0, &status) != 0) {
            throw_unreadable(file.name(), zip_strerror(archive.get()));
        }
        entries.push_back({status.name, status.size});
    }
    return entries;
}

void check_entries(const std::vector<Entry>& entries, const InputFile& file) {
    std::uint64_t total = 0;
    for (const Entry& entry : entries) {
        if (!entry.name.ends_with(".npy")) {
            throw Error(file.name() + " is a zip archive, and " + printable(entry.name) +
                        " in it is no NumPy array: unpack it and compare the files inside.");
        }
        check_checkpoint_size(entry.size, 1, file.name());
        total += entry.size;
    }
    check_checkpoint_size(total, entries.size(), file.name());
    constexpr std::uint64_t highest_deflate_ratio = 1032;
    if (total / highest_deflate_ratio > file.size()) {
        throw_unreadable(file.name(), "it claims more values than its size can hold");
    }
}

StoredTensor read_entry(const Archive& archive, std::size_t index, const Entry& entry,
                        const InputFile& file) {
    const std::string source = printable(entry.name) + " in " + file.name();
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(
        zip_fopen_index(archive.get(), index, 0), zip_fclose);
    if (!stream) {
        throw_unreadable(source, zip_strerror(archive.get()));
    }
    const auto read = [&](std::span<std::byte> bytes) {
        const zip_int64_t count = zip_fread(stream.get(), bytes.data(), bytes.size());
        if (count != std::ssize(bytes)) {
            throw_unreadable(source, count < 0 ? zip_file_strerror(stream.get()) : "it is cut off");
        }
    };
    StoredTensor tensor = read_npy(read, entry.size, source);
    // libzip checks the CRC only when it is asked for more than there is.
    if (char extra = 0; zip_fread(stream.get(), &extra, 1) != 0) {
        throw_unreadable(source, "its checksum is wrong");
    }
    tensor.name = entry.name.substr(0, entry.name.rfind('.'));
    return tensor;
}

}  // namespace

std::optional<std::vector<StoredTensor>> read_npz(const InputFile& file) {
    const Archive archive = open_archive(file);
    const std::vector<Entry> entries = list_entries(archive, file);
    if (std::ranges::any_of(entries,
                            [](const Entry& entry) { return entry.name.ends_with(".pkl"); })) {
        return std::nullopt;
    }
    check_entries(entries, file);
    std::vector<StoredTensor> tensors;
    tensors.reserve(entries.size());
    for (const Entry& entry : entries) {
        tensors.push_back(read_entry(archive, tensors.size(), entry, file));
    }
    return tensors;
}

}  // namespace twinrun
