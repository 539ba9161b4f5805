#include "core/private_files/view/listing.h"

#include <cerrno>
#include <cstring>
#include <string>
#include <unordered_set>

#include "core/private_files/view/system_call.h"

namespace twinrun::files {

Listing::Listing(const View& view, const Entry& folder) {
    // Only a name that has changed can be in several layers, or have been removed.
    std::unordered_set<std::string> changed;
    for (const Layer layer : {real_layer, twins_layer, own_layer}) {
        if (!folder.layers[layer]) {
            continue;
        }
        const Descriptor opened(real_call(SYS_open,
                                          view.place_in(layer, folder.path.text()).c_str(),
                                          O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        Listing part(opened.get());
        while (dirent64* const record = part.next()) {
            const std::string_view name = record->d_name;
            if ((is_dot_or_dots(name) || view.may_have_changed(name)) &&
                !changed.emplace(name).second) {
                continue;
            }
            if (!is_dot_or_dots(name) && view.may_have_changed(name)) {
                const Found found =
                    view.look_at(Path{folder.path.text(), "/", name}.text(), folder.layers);
                if (!found.exists() && found.error == 0) {
                    continue;
                }
                record->d_type = static_cast<unsigned char>(IFTODT(found.type));
            }
            const auto* const bytes = reinterpret_cast<const char*>(record);
            records_.insert(records_.end(), bytes, bytes + record->d_reclen);
        }
        error_ = std::min<long>({error_, opened.get(), part.error()});
    }
}

dirent64* Listing::current() {
    constexpr std::size_t batch_bytes = 32768;
    if (position_ == records_.size() && descriptor_ >= 0) {
        records_.resize(batch_bytes);
        const long size = real_call(SYS_getdents64, descriptor_, records_.data(), batch_bytes);
        // A folder that has been removed counts as empty.
        error_ = size == -ENOENT ? 0 : std::min(size, 0L);
        records_.resize(std::max(size, 0L));
        position_ = 0;
    }
    return position_ < records_.size() ? reinterpret_cast<dirent64*>(&records_[position_])
                                       : nullptr;
}

dirent64* Listing::next() {
    dirent64* const record = current();
    position_ += record != nullptr ? record->d_reclen : 0;
    return record;
}

std::size_t Listing::take(std::span<char> buffer) {
    std::size_t size = 0;
    for (const dirent64* record = current();
         record != nullptr && size + record->d_reclen <= buffer.size(); record = current()) {
        std::memcpy(&buffer[size], next(), record->d_reclen);
        size += record->d_reclen;
    }
    return size;
}

}  // namespace twinrun::files
