#include "core/tensors/checkpoints/torch_file.h"

#include <set>

#include "core/base/import_limits.h"
#include "core/tensors/checkpoints/pickle/walk.h"

namespace twinrun {

std::optional<StoredTensors> list_torch_archive(const std::vector<ZipMember>& members,
                                                const std::string& file) {
    const ZipMember* saved = nullptr;
    pickle::Storages storages;
    std::set<std::string> seen;
    StoredTensors other_parts;
    for (const ZipMember& member : members) {
        // Every member lies in one folder, which is named after the file as it was saved.
        const std::string name = member.name.substr(member.name.find('/') + 1);
        const ByteSource& bytes = member.unchecked_bytes;
        if (!seen.insert(name).second) {
            return std::nullopt;  // An archive of several checkpoints.
        }
        if (name == "data.pkl") {
            saved = &member;
        } else if (name.starts_with("data/")) {
            storages.by_key[name.substr(name.find('/') + 1)] = bytes;
        } else if (name == "byteorder") {
            storages.are_big_endian = bytes.size == 3 && read_text(bytes.open(), 0, 3) == "big";
        } else if (name != "version" && !name.starts_with('.') && !name.ends_with(".debug_pkl")) {
            // TorchScript adds its code and its constants, and notes on where that code came from.
            other_parts.push_back(stored_bytes("/" + name, "bytes", bytes));
        }
    }
    if (saved == nullptr) {
        return std::nullopt;
    }
    if (saved->bytes.size > limits::pickle_bytes) {
        pickle::throw_beyond(file, limits::pickle_bytes, "bytes outside PyTorch's tensors");
    }
    pickle::Reader reader(saved->unchecked_bytes, file);
    StoredTensors tensors = pickle::list_contents(reader.next(), std::move(storages), file);
    std::ranges::move(other_parts, std::back_inserter(tensors));
    return tensors;
}

StoredTensors list_pickle_file(const std::filesystem::path& path) {
    const ByteSource source = bytes_of_file(path);
    pickle::Reader reader(source, path);
    const pickle::Value& first = reader.next();
    pickle::Saved saved = pickle::opens_old_format(first)
                              ? pickle::read_old_format(reader, source, path)
                              : pickle::Saved{&first, {}, reader.offset()};
    StoredTensors tensors = pickle::list_contents(*saved.object, std::move(saved.storages), path);
    // A program may dump several objects into one file, and joblib puts arrays between them.
    if (const std::uint64_t rest = source.size - saved.end; rest > 0) {
        tensors.push_back(
            stored_bytes("(the rest of the file)", "bytes", source.part(saved.end, rest)));
    }
    return tensors;
}

}  // namespace twinrun
