// The static C++ library brings its code for exceptions along, which calls a function that only
// glibc 2.35 and newer have. This library catches nothing, and must also load on glibc 2.34.

extern "C" [[gnu::visibility("hidden")]] int find_no_object(void* address, void* result) __asm__(
    "_dl_find_object");

int find_no_object(void* /*address*/, void* /*result*/) {
    return -1;
}
