#pragma once

#include <hdf5.h>

#include <filesystem>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace twinrun::hdf5 {

/// A call into HDF5 failed, or a file is not as it must be. Readers and writers turn it into an
/// Error that names the file.
class Failure : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A table has columns that were added after this version of twinrun.
struct UnknownColumns : std::exception {};

[[noreturn]] void throw_last_error();

template <class Status>
Status check(Status status) {
    if (static_cast<std::int64_t>(status) < 0) {
        throw_last_error();
    }
    return status;
}

inline void require(bool holds, std::string_view otherwise) {
    if (!holds) {
        throw Failure(std::string(otherwise));
    }
}

/// Hold this around every use of HDF5, which is usually built without locks of its own.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_library();

/// Owns any kind of HDF5 identifier.
class Handle {
public:
    explicit Handle(hid_t id) : id_(check(id)) {}
    Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Handle() {
        if (id_ != H5I_INVALID_HID) {
            const auto lock = lock_library();
            H5Idec_ref(id_);
        }
    }

    /// Call this after writing, once nothing in the file is open. Unlike the destructor, it throws
    /// if the data did not reach the disk.
    void close_file();

    hid_t operator*() const { return id_; }

private:
    hid_t id_;
};

enum class Mode : std::uint8_t { read, add, create };

Handle open_file(const std::filesystem::path& path, Mode mode);
bool has_signature(const std::filesystem::path& path);

}  // namespace twinrun::hdf5
