#include "core/buffer.h"

#include <new>

#include <sys/mman.h>

// Clang ships this header with its sanitizers, which are optional.
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
#define TILEMF_ASAN
#endif
#endif

namespace tilemf {
namespace {

#ifdef TILEMF_ASAN
// AddressSanitizer takes all of a mapping for valid, so an array lies between two poisoned zones.
constexpr size_t kRedZoneBytes = size_t{64} << 10;  // a multiple of every page size
void poison(const char* zone, size_t bytes) { __asan_poison_memory_region(zone, bytes); }
void unpoison(const char* zone, size_t bytes) { __asan_unpoison_memory_region(zone, bytes); }
#else
constexpr size_t kRedZoneBytes = 0;
void poison(const char* /*zone*/, size_t /*bytes*/) {}
void unpoison(const char* /*zone*/, size_t /*bytes*/) {}
#endif

}  // namespace

void PageRelease::operator()(void* start) const {
  char* const first = static_cast<char*>(start);
  unpoison(first - red_zone, red_zone);
  unpoison(first + bytes, red_zone);
  munmap(first - red_zone, bytes + 2 * red_zone);
}

Pages allocate_pages(size_t bytes) {
  if (bytes == 0) return nullptr;
  void* const mapping = mmap(nullptr, bytes + 2 * kRedZoneBytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  char* const first = static_cast<char*>(mapping) + kRedZoneBytes;
  poison(first - kRedZoneBytes, kRedZoneBytes);
  poison(first + bytes, kRedZoneBytes);
  // Rows are read at random, and small pages would miss the TLB. This is advice: it may fail.
  madvise(first, bytes, MADV_HUGEPAGE);
  return Pages(first, PageRelease{bytes, kRedZoneBytes});
}

}  // namespace tilemf
