// The only file that knows MPI. A failed MPI call ends the job by itself, so none is checked.
#include "core/error.h"
#include "parallel/cluster/cluster.h"

#ifdef TILEMF_MPI

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>

#include <mpi.h>

#include "core/wording.h"

namespace tilemf {
namespace {

// The tag of a failure's message is its exit code.
constexpr int kParcelTag = 0;
constexpr int kUsageExitCode = 2;
// MPI counts in ints.
constexpr size_t kLargestMessage = size_t{1} << 30;

class MpiCluster : public Cluster {
 public:
  explicit MpiCluster(const Launch& launch) : Cluster(launch) {
    int threading = 0;
    int world = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
    MPI_Comm_size(MPI_COMM_WORLD, &world);
    if (threading < MPI_THREAD_SERIALIZED || world != static_cast<int>(launch.size)) {
      MPI_Finalize();
      throw UsageError(
          "MPI cannot join these {} processes for use by threads: start them with the mpirun of "
          "the Open MPI that tilemf was built with, or set TILEMF_MPI=0 for each to do the whole "
          "work alone",
          launch.size);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &failures_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Allreduce(&launch.process, &machine_, 1, MPI_UINT32_T, MPI_MIN, machine);
    MPI_Comm_free(&machine);
  }

  uint32_t machine() const override { return machine_; }

  void exchange(std::span<const Parcel> out, std::span<const Parcel> in) override {
    std::vector<MPI_Request> requests;
    const auto post = [&](auto call, std::span<const Parcel> parcels) {
      for (const auto& [peer, bytes] : parcels) {
        for (size_t at = 0; at < bytes.size(); at += kLargestMessage) {
          call(&bytes[at], static_cast<int>(std::min(kLargestMessage, bytes.size() - at)), MPI_BYTE,
               static_cast<int>(peer), kParcelTag, MPI_COMM_WORLD, &requests.emplace_back());
        }
      }
    };
    post(MPI_Irecv, in);
    post(MPI_Isend, out);
    complete(requests);
  }

  void leave() override {
    barrier();
    MPI_Finalize();
  }

  [[noreturn]] void fail(std::string_view message, int exit_code) override {
    if (process() != 0) {
      MPI_Send(message.data(), static_cast<int>(message.size()), MPI_CHAR, 0, exit_code, failures_);
      // Process 0 hears of it when it next waits, and ends the job. If it is stuck, as on a lost
      // file server, this process does.
      std::this_thread::sleep_for(std::chrono::minutes(5));
      fmt::print(stderr, "error: MPI process {}: {}\n", process(), printable(message));
    }
    MPI_Abort(MPI_COMM_WORLD, exit_code);
    std::abort();
  }

 private:
  void collect_in_place(std::span<std::byte> all) override {
    std::vector<MPI_Request> request(1);
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all.data(), static_cast<int>(all.size() / size()),
                   MPI_BYTE, MPI_COMM_WORLD, request.data());
    complete(request);
  }

  // MPI moves data only inside its calls, and MPI_Waitall would spin on a core that has ratings to
  // train on.
  void complete(std::span<MPI_Request> requests) const {
    for (int done = 0;; std::this_thread::sleep_for(std::chrono::microseconds(100))) {
      MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
      if (done != 0) return;
      if (process() == 0) throw_any_failure();
    }
  }

  void throw_any_failure() const {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, failures_, &found, &status);
    if (found == 0) return;
    int length = 0;
    MPI_Get_count(&status, MPI_CHAR, &length);
    std::string message(length, ' ');
    MPI_Recv(message.data(), length, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG, failures_,
             MPI_STATUS_IGNORE);
    message = fmt::format("MPI process {}: {}", status.MPI_SOURCE, message);
    if (status.MPI_TAG == kUsageExitCode) throw UsageError("{}", message);
    throw DataError("{}", message);
  }

  MPI_Comm failures_ = MPI_COMM_NULL;
  uint32_t machine_ = 0;
};

}  // namespace

std::unique_ptr<Cluster> join_cluster(const Launch& launch) {
  return std::make_unique<MpiCluster>(launch);
}

}  // namespace tilemf

#else

std::unique_ptr<tilemf::Cluster> tilemf::join_cluster(const Launch& /*launch*/) { return nullptr; }

#endif
