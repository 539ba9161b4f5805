#include "core/experiments/idx_file.h"

#ifdef TWINRUN_ZLIB
#include <zlib.h>
#endif

#include <algorithm>
#include <array>
#include <span>

#include "core/base/characters.h"
#include "core/base/file.h"
#include "core/base/text.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t most_values = std::int64_t{1} << 32;

/// Returns a function that reads the file's next bytes into a span, and returns their count.
auto open_for_reading(const fs::path& path) {
#ifdef TWINRUN_ZLIB
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    if (!file) {
        throw cannot("open", path, describe_errno());
    }
    return [path, file = std::move(file)](std::span<std::uint8_t> bytes) {
        const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file.get());
        int status = Z_OK;
        gzerror(file.get(), &status);
        if (status != Z_OK) {
            throw Error(path.string() + " is damaged or cut short; download it again.");
        }
        return count;
    };
#else
    File file = open_file(path, "rb");
    if (path.extension() == ".gz") {
        throw Error("twinrun was built without zlib; unpack " + path.string() + " first.");
    }
    return [file = std::move(file)](std::span<std::uint8_t> bytes) {
        return std::fread(bytes.data(), 1, bytes.size(), file.get());
    };
#endif
}

std::string lower_case_name(const fs::path& path) {
    return lower_case(path.filename().string());
}

/// Finds the file with both `kind` and `rank` in its name. Among several, the training set wins.
fs::path find_file(const fs::path& folder, const std::string& kind, const std::string& rank) {
    std::vector<fs::path> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const std::string name = lower_case_name(entry.path());
        if (entry.is_regular_file() && !name.starts_with('.') && has_text(name, kind) &&
            has_text(name, rank)) {
            found.push_back(entry.path());
        }
    }
    // torchvision keeps each file both packed and unpacked.
    const std::vector<fs::path> all = found;
    std::erase_if(found, [&](const fs::path& path) {
        return path.extension() == ".gz" && std::ranges::count(all, folder / path.stem()) > 0;
    });
    const auto is_other_set = [](const fs::path& path) {
        return !has_text(lower_case_name(path), "train");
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
    const auto read_some = open_for_reading(path);
    const auto read_word = [&] {
        std::array<std::uint8_t, 4> word{};
        if (read_some(word) != word.size()) {
            throw Error(path.string() + " is too short to be an IDX file.");
        }
        return word;
    };
    const auto magic = read_word();
    if (magic[0] != 0 || magic[1] != 0 || magic[2] != 8) {
        throw Error(path.string() + " is not an IDX file of unsigned bytes.");
    }
    IdxArray array;
    std::int64_t count = 1;
    for (unsigned dimension = 0; dimension < magic[3]; ++dimension) {
        std::int64_t size = 0;
        for (const std::uint8_t byte : read_word()) {
            size = size * 256 + byte;
        }
        if (size == 0 || count > most_values / size) {
            throw Error(path.string() + " declares an array that is empty or above 4 GiB.");
        }
        count *= array.shape.emplace_back(size);
    }
    // The values are read in pieces, so that a false size in the header does not use up memory.
    // Reading past the end also makes zlib check the file's CRC.
    std::vector<std::uint8_t> piece(std::size_t{1} << 20);
    for (std::size_t got = piece.size(); got > 0 && std::ssize(array.values) <= count;) {
        got = read_some(piece);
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
