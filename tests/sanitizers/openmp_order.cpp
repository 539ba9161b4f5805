// libgomp starts and joins its threads' work with futexes, which ThreadSanitizer cannot see. The
// linker sends our parallel regions through here (--wrap), where that order is stated. A
// suppression would also hide the real races inside a region.

#include <sanitizer/tsan_interface.h>

using RegionBody = void (*)(void*);

void run_region(RegionBody body, void* data, unsigned threads,
                unsigned flags) asm("__real_" TWINRUN_WRAPPED);
// NOLINTNEXTLINE(misc-use-internal-linkage): the linker looks for it.
void run_ordered_region(RegionBody body, void* data, unsigned threads,
                        unsigned flags) asm("__wrap_" TWINRUN_WRAPPED);

namespace {

struct Region {
    RegionBody body;
    void* data;
    char finished = 0;  ///< Only its address counts.
};

void run_share(void* address) {
    __tsan_acquire(address);
    Region& region = *static_cast<Region*>(address);
    region.body(region.data);
    __tsan_release(&region.finished);
}

}  // namespace

void run_ordered_region(RegionBody body, void* data, unsigned threads, unsigned flags) {
    Region region{body, data};
    __tsan_release(&region);
    run_region(run_share, &region, threads, flags);
    __tsan_acquire(&region.finished);
}
