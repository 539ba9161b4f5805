// The C library's functions that list a folder, or change the current one.

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/private_files/preload/interposing.h"
#include "core/private_files/view/listing.h"

namespace twinrun::files {
namespace {

/// Takes the place of the C library's buffer for one open folder.
struct OpenFolder {
    DIR* stream;
    Listing listing;
    long entries_read = 0;
};

/// By descriptor, up to the kernel's default limit. It needs no lock, and so survives a fork.
std::array<OpenFolder*, std::size_t{1} << 20> open_folders;

OpenFolder*& slot_of(DIR* stream) {
    return open_folders[dirfd(stream) % open_folders.size()];
}

void replace_listing(DIR* stream, OpenFolder* next) {
    delete std::exchange(slot_of(stream), next);
}

OpenFolder& open_folder(DIR* stream) {
    if (slot_of(stream) == nullptr || slot_of(stream)->stream != stream) {
        const Entry entry = own_view().find(dirfd(stream), "", Link::keep);
        replace_listing(stream,
                        new OpenFolder{stream, entry.is_merged() ? Listing(own_view(), entry)
                                                                 : Listing(dirfd(stream))});
    }
    return *slot_of(stream);
}

int after_changing_folder(long result) {
    forget_relative_paths();
    return static_cast<int>(to_c_result(result));
}

}  // namespace

TWINRUN_REPLACE(DIR*, opendir, (const char* path)) {
    constexpr int flags = O_RDONLY | O_NONBLOCK | O_DIRECTORY | O_CLOEXEC;
    const SystemCall call = make_call(SYS_openat, AT_FDCWD, path, flags);
    const long real = read_if_untouched(*find_file_call(call.number), call).value_or(-1);
    const int folder = real >= 0 ? static_cast<int>(real) : call_in_view(SYS_open, path, flags);
    DIR* const stream = folder < 0 ? nullptr : fdopendir(folder);
    if (stream != nullptr) {
        replace_listing(stream, real >= 0 ? new OpenFolder{stream, Listing(folder)} : nullptr);
    } else if (folder >= 0) {
        real_call(SYS_close, folder);
    }
    return stream;
}

TWINRUN_REPLACE(dirent64*, readdir, (DIR * stream)) {
    OpenFolder& folder = open_folder(stream);
    dirent64* const record = folder.listing.next();
    if (record == nullptr) {
        to_c_result(folder.listing.error());
    }
    folder.entries_read += record != nullptr ? 1 : 0;
    return record;
}

TWINRUN_REPLACE(void, rewinddir, (DIR * stream)) {
    replace_listing(stream, nullptr);
    TWINRUN_ORIGINAL(rewinddir)(stream);
}

TWINRUN_REPLACE(long, telldir, (DIR * stream)) {
    return open_folder(stream).entries_read;
}

TWINRUN_REPLACE(void, seekdir, (DIR * stream, long entries)) {
    replaced_rewinddir(stream);
    while (entries-- > 0 && replaced_readdir(stream) != nullptr) {
    }
}

TWINRUN_REPLACE(int, closedir, (DIR * stream)) {
    if (stream != nullptr) {
        replace_listing(stream, nullptr);
    }
    return TWINRUN_ORIGINAL(closedir)(stream);
}

TWINRUN_REPLACE(int, chdir, (const char* path)) {
    return with_real_place(
        path, [](const char* place) { return after_changing_folder(real_call(SYS_chdir, place)); });
}

TWINRUN_REPLACE(int, fchdir, (int folder)) {
    return after_changing_folder(real_call(SYS_fchdir, folder));
}

TWINRUN_REPLACE(char*, getcwd, (char* buffer, std::size_t size)) {
    Path place;
    if (real_call(SYS_getcwd, place.data(), PATH_MAX) < 0) {
        return TWINRUN_ORIGINAL(getcwd)(buffer, size);
    }
    const std::string_view folder = own_view().as_seen(place.c_str());
    if ((buffer != nullptr || size > 0) && folder.size() >= size) {
        to_c_result(-ERANGE);
        return nullptr;
    }
    buffer = buffer != nullptr ? buffer
                               : static_cast<char*>(std::malloc(std::max(size, folder.size() + 1)));
    if (buffer != nullptr) {
        buffer[folder.copy(buffer, folder.size())] = '\0';
    }
    return buffer;
}

TWINRUN_ALIAS(readdir64, readdir);
TWINRUN_ALIAS(__getcwd_chk, getcwd);

}  // namespace twinrun::files
