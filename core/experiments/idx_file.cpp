#include "core/experiments/idx_file.h"

#ifdef TWINRUN_ZLIB
#include <zlib.h>
#endif

#include <algorithm>
#include <array>
#include <span>

#include "core/base/file.h"
#include "core/base/text.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t most_values = std::int64_t{1} << 32;

class Input {
public:
#ifdef TWINRUN_ZLIB
    explicit Input(const fs::path& path) : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
        if (!file_) {
            throw Error("Cannot open " + path.string() + ": " + describe_errno(errno) + ".");
        }
    }

    std::size_t read_some(std::span<std::uint8_t> bytes) {
        const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file_.get());
        int status = Z_OK;
        gzerror(file_.get(), &status);
        if (status != Z_OK) {
            throw Error(path_.string() + " is damaged or cut short; download it again.");
        }
        return count;
    }
#else
    explicit Input(const fs::path& path) : path_(path), file_(open_file(path, "rb")) {
        if (path.extension() == ".gz") {
            throw Error("twinrun was built without zlib; unpack " + path.string() + " first.");
        }
    }

    std::size_t read_some(std::span<std::uint8_t> bytes) {
        return std::fread(bytes.data(), 1, bytes.size(), file_.get());
    }
#endif

    std::array<std::uint8_t, 4> read_word() {
        std::array<std::uint8_t, 4> word{};
        if (read_some(word) != word.size()) {
            throw Error(path_.string() + " is too short to be an IDX file.");
        }
        return word;
    }

private:
    fs::path path_;
#ifdef TWINRUN_ZLIB
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
#else
    File file_;
#endif
};

std::string lower_case_name(const fs::path& path) {
    return lower_case(path.filename().string());
}

/// The file of the training set, or the only one, with both words in its name.
fs::path find_file(const fs::path& folder, const std::string& kind, const std::string& rank) {
    std::vector<fs::path> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const std::string name = lower_case_name(entry.path());
        if (entry.is_regular_file() && !name.starts_with('.') &&
            name.find(kind) != std::string::npos && name.find(rank) != std::string::npos) {
            found.push_back(entry.path());
        }
    }
    // torchvision keeps each file both packed and unpacked.
    const std::vector<fs::path> all = found;
    std::erase_if(found, [&](const fs::path& path) {
        return path.extension() == ".gz" && std::ranges::count(all, folder / path.stem()) > 0;
    });
    const auto is_other_set = [](const fs::path& path) {
        return lower_case_name(path).find("train") == std::string::npos;
    };
    if (!std::ranges::all_of(found, is_other_set)) {
        std::erase_if(found, is_other_set);
    }
    if (found.size() != 1) {
        throw Error(folder.string() + " must hold one file named like train-" + kind + "-" + rank +
                    "-ubyte.gz, and holds " + std::to_string(found.size()) + ".");
    }
    return found.front();
}

}  // namespace

IdxArray read_idx(const fs::path& path) {
    Input input(path);
    const auto magic = input.read_word();
    if (magic[0] != 0 || magic[1] != 0 || magic[2] != 8) {
        throw Error(path.string() + " is not an IDX file of unsigned bytes.");
    }
    IdxArray array;
    std::int64_t count = 1;
    for (unsigned dimension = 0; dimension < magic[3]; ++dimension) {
        std::int64_t size = 0;
        for (const std::uint8_t byte : input.read_word()) {
            size = size * 256 + byte;
        }
        if (size == 0 || count > most_values / size) {
            throw Error(path.string() + " declares an array that is empty or above 4 GiB.");
        }
        count *= array.shape.emplace_back(size);
    }
    // In pieces, so that memory follows what the file holds and not what it claims. Reading past
    // the end also makes zlib check the file's CRC.
    std::vector<std::uint8_t> piece(std::size_t{1} << 20);
    for (std::size_t got = piece.size(); got > 0 && std::ssize(array.values) <= count;) {
        got = input.read_some(piece);
        array.values.insert(array.values.end(), piece.data(), piece.data() + got);
    }
    if (std::ssize(array.values) != count) {
        throw Error(path.string() + " does not hold the " + counted(count, "value") +
                    " that its header declares.");
    }
    return array;
}

LabelledImages read_labelled_images(const fs::path& folder) {
    const fs::path images = find_file(folder, "images", "idx3");
    const fs::path labels = find_file(folder, "labels", "idx1");
    LabelledImages set{read_idx(images), read_idx(labels)};
    if (set.images.shape.size() != 3 || set.labels.shape != std::vector{set.images.shape[0]}) {
        throw Error(labels.string() + " does not hold one label for each grey image in " +
                    images.string() + ".");
    }
    return set;
}

}  // namespace twinrun
