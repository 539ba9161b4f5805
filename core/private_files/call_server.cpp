#include "core/private_files/call_server.h"

#include <unistd.h>

#include <climits>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <list>
#include <utility>

#include "core/private_files/view/changes.h"
#include "core/private_files/view/redirect.h"

namespace twinrun {

/// A thread of a run that waits for the supervisor to answer its system call.
class Caller {
public:
    explicit Caller(pid_t thread)
        : thread_(thread), memory_(open(file_in_proc("mem").c_str(), O_RDWR | O_CLOEXEC)) {}

    /// Empty if that memory cannot be read.
    [[nodiscard]] std::optional<std::string> read_text(long address) const {
        std::string text(PATH_MAX, '\0');
        // It reads less where the memory ends.
        const ssize_t size = pread(memory_.get(), text.data(), text.size(), address);
        if (size <= 0) {
            return std::nullopt;
        }
        text.resize(strnlen(text.data(), size));
        return text;
    }

    [[nodiscard]] bool read(long address, std::span<char> bytes) const {
        return pread(memory_.get(), bytes.data(), bytes.size(), address) == std::ssize(bytes);
    }

    [[nodiscard]] bool write(long address, std::span<const char> bytes) const {
        return pwrite(memory_.get(), bytes.data(), bytes.size(), address) == std::ssize(bytes);
    }

    [[nodiscard]] pid_t process() const { return status_field("Tgid:", 10); }
    [[nodiscard]] mode_t creation_mask() const { return status_field("Umask:", 8); }

private:
    [[nodiscard]] std::string file_in_proc(const char* name) const {
        return "/proc/" + std::to_string(thread_) + "/" + name;
    }

    [[nodiscard]] int status_field(const std::string& name, int base) const {
        std::ifstream status(file_in_proc("status"));
        for (std::string word; status >> word && word != name;) {
        }
        int value = 0;
        status >> std::setbase(base) >> value;
        return value;
    }

    pid_t thread_;
    files::Descriptor memory_;
};

namespace {

using namespace files;

/// The most that an attribute's value or one batch of a listing takes.
constexpr std::size_t largest_buffer = 65536;

/// A caller's system call, with this process's copies of all that it points to.
class CopiedCall {
public:
    CopiedCall(const Caller& caller, const FileCall& kind, const SystemCall& given)
        : call(given), caller_(&caller), kind_(&kind) {
        for (const int text : {kind.file.path, kind.destination.path, kind.text}) {
            copy_text(text);
        }
        copy_buffer();
        if (kind.mode != no_argument && !kind.only_reads(call)) {
            call.arguments[kind.mode] &= ~static_cast<long>(caller.creation_mask());
        }
    }

    /// Copies the call's output to the caller's memory. Returns `result`, or -EFAULT.
    [[nodiscard]] long copy_back(long result) const {
        if (result < 0 || buffer_address_ == 0 || !kind_->only_reads(call)) {
            return result;
        }
        const std::size_t size = kind_->buffer.size > 0 ? kind_->buffer.size : result;
        return caller_->write(buffer_address_,
                              std::span(buffer_).first(std::min(size, buffer_.size())))
                   ? result
                   : -EFAULT;
    }

    SystemCall call;
    bool is_whole = true;

private:
    void copy_text(int argument) {
        if (argument != no_argument && call.arguments[argument] != 0) {
            const auto text = caller_->read_text(call.arguments[argument]);
            is_whole &= text.has_value();
            call.arguments[argument] = to_argument(texts_.emplace_back(text.value_or("")).c_str());
        }
    }

    void copy_buffer() {
        const auto [pointer, size, size_argument] = kind_->buffer;
        if (pointer == no_argument || call.arguments[pointer] == 0) {
            return;
        }
        buffer_.resize(size);
        if (size_argument != no_argument) {
            buffer_.resize(std::min<std::size_t>(call.arguments[size_argument], largest_buffer));
            call.arguments[size_argument] = std::ssize(buffer_);
        }
        buffer_address_ = std::exchange(call.arguments[pointer], to_argument(buffer_.data()));
        is_whole &= kind_->only_reads(call) || caller_->read(buffer_address_, buffer_);
    }

    const Caller* caller_;
    const FileCall* kind_;
    std::list<std::string> texts_;
    std::vector<char> buffer_;
    long buffer_address_ = 0;
};

}  // namespace

CallServer::Answer CallServer::serve(pid_t thread, const SystemCall& given) {
    const Caller caller(thread);
    const View view = files_->view_of(thread);
    if (given.number == SYS_getdents64) {
        return {list(caller, view, given)};
    }
    const SystemCall original = without_creat(given);
    const FileCall& kind = *find_file_call(original.number);
    CopiedCall copy(caller, kind, original);
    if (!copy.is_whole) {
        // A program such as ssh-agent hides its memory, and with it the path.
        return kind.only_reads(original) ? Answer() : Answer{refuse(view, "a file", -EACCES)};
    }
    if (kind.action != Action::open) {
        const auto result = redirect(view, kind, copy.call);
        return {result ? std::optional(copy.copy_back(*result)) : std::nullopt};
    }

    if (!listings_.empty()) {
        forget_listings(caller, view.find(folder_in(copy.call, kind.file),
                                          path_in(copy.call, kind.file), Link::follow));
    }
    // The kernel cannot pass an O_PATH descriptor to the caller, so the file is opened for reading.
    const int flags = kind.flags_in(original);
    copy.call.arguments[kind.flags] =
        ((flags & O_PATH) != 0 ? flags & (O_DIRECTORY | O_NOFOLLOW) : flags) | O_CLOEXEC | O_NOCTTY;
    const auto result = redirect(view, kind, copy.call);
    return {result, result >= 0 ? std::optional(flags & O_CLOEXEC) : std::nullopt};
}

std::optional<long> CallServer::list(const Caller& caller, const View& view,
                                     const SystemCall& call) {
    const Entry folder = view.find(call.integer(0), "", Link::keep);
    if (!folder.is_merged()) {
        return std::nullopt;
    }
    const auto listing =
        listings_
            .try_emplace({caller.process(), std::string(folder.path.text()), call.integer(0)}, view,
                         folder)
            .first;
    std::vector<char> records(
        std::min<std::size_t>(static_cast<unsigned>(call.integer(2)), largest_buffer));
    records.resize(listing->second.take(records));
    if (records.empty()) {
        const long error = listing->second.next() != nullptr ? -EINVAL : listing->second.error();
        listings_.erase(listing);
        return error;
    }
    return caller.write(call.arguments[1], records) ? std::ssize(records) : -EFAULT;
}

/// The supervisor does not see `close`, so a listing starts anew when its folder is opened again.
void CallServer::forget_listings(const Caller& caller, const Entry& folder) {
    const pid_t process = folder.is_merged() ? caller.process() : 0;
    std::erase_if(listings_, [&](const auto& listing) {
        return std::get<0>(listing.first) == process &&
               std::get<1>(listing.first) == folder.path.text();
    });
}

}  // namespace twinrun
