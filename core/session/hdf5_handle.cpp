#include "core/session/hdf5_handle.h"

#include <unistd.h>

#include <string>

#include "core/base/error.h"

namespace twinrun::hdf5 {

std::unique_lock<std::recursive_mutex> lock_library() {
    static std::recursive_mutex mutex;
    std::unique_lock lock(mutex);
    // Error printing is a setting of each thread.
    if (thread_local bool is_configured = false; !std::exchange(is_configured, true)) {
        // After a failed write, the clean-up at exit can crash on the file that it could not close.
        H5dont_atexit();
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
        H5PLset_loading_state(0);
    }
    return lock;
}

void throw_last_error() {
    std::string innermost = "HDF5 failed";
    H5Ewalk2(
        H5E_DEFAULT, H5E_WALK_DOWNWARD,
        [](unsigned /*depth*/, const H5E_error2_t* error, void* text) {
            if (error->desc != nullptr) {
                *static_cast<std::string*>(text) = error->desc;
            }
            return herr_t{0};
        },
        &innermost);
    // HDF5 quotes the operating system's message inside a long line of offsets and addresses.
    constexpr std::string_view quote = "error message = '";
    if (const std::size_t at = innermost.find(quote); at != std::string::npos) {
        innermost.erase(0, at + quote.size());
    }
    throw Failure(innermost.substr(0, innermost.find_first_of(":'")));
}

void Handle::close_file() {
    check(H5Fflush(id_, H5F_SCOPE_LOCAL));
    // NFS may report a full quota only at fsync or at close, and HDF5 never calls the first.
    void* descriptor = nullptr;
    check(H5Fget_vfd_handle(id_, H5P_DEFAULT, &descriptor));
    if (fsync(*static_cast<int*>(descriptor)) != 0) {
        throw Failure(describe_errno());
    }
    check(H5Fclose(std::exchange(id_, H5I_INVALID_HID)));
}

Handle open_file(const std::filesystem::path& path, Mode mode) {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_fapl_sec2(*access));
    check(H5Pset_libver_bounds(*access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    // A session is only written while it has a private name, and locks fail on many clusters.
    check(H5Pset_file_locking(*access, false, true));
    return Handle(
        mode == Mode::create
            ? H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access)
            : H5Fopen(path.c_str(), mode == Mode::add ? H5F_ACC_RDWR : H5F_ACC_RDONLY, *access));
}

bool has_signature(const std::filesystem::path& path) {
    return H5Fis_hdf5(path.c_str()) > 0;
}

}  // namespace twinrun::hdf5
