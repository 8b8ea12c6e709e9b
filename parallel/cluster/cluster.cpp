#include "parallel/cluster/cluster.h"

namespace tilemf {

Cluster& single_process() {
  class Alone : public Cluster {
   public:
    Alone() : Cluster({}) {}
    uint32_t machine() const override { return 0; }
    void exchange(std::span<const Parcel> /*out*/, std::span<const Parcel> /*in*/) override {}
    void leave() override {}
    void fail(std::string_view /*message*/, int /*exit_code*/) override {}

   private:
    void collect_in_place(std::span<std::byte> /*all*/) override {}
  };
  static Alone alone;
  return alone;
}

}  // namespace tilemf
