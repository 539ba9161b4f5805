#pragma once

#include <map>
#include <optional>

#include "core/private_files/private_files.h"
#include "core/private_files/view/listing.h"
#include "core/private_files/view/system_call.h"

namespace twinrun {

class Caller;

/// Makes another process's system calls on its behalf, in that process's view of the files.
class CallServer {
public:
    struct Answer {
        std::optional<long> result;  ///< Empty if the kernel can take the call as it is.
        /// The result is a descriptor of this process, which the caller is to get with these flags.
        std::optional<int> descriptor_flags;
    };

    explicit CallServer(const PrivateFiles& files) : files_(&files) {}

    /// The pointers in `given` are addresses in the memory of the calling thread.
    Answer serve(pid_t thread, const files::SystemCall& given);

private:
    /// A process, the path of a merged folder, and its descriptor for that.
    using OpenFolder = std::tuple<pid_t, std::string, int>;

    std::optional<long> list(const Caller& caller, const files::View& view,
                             const files::SystemCall& call);
    void forget_listings(const Caller& caller, const files::Entry& folder);

    const PrivateFiles* files_;
    std::map<OpenFolder, files::Listing> listings_;  ///< Those not yet read to their end.
};

}  // namespace twinrun
