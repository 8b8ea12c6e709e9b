#pragma once

#include <optional>
#include <vector>

#include "core/cancellation.h"
#include "core/kernels/kernels.h"
#include "io/store/workspace.h"
#include "parallel/cluster/cluster.h"
#include "parallel/runtime/threads.h"
#include "tilemf/context.h"

namespace tilemf {

// One call of the library: its context made ready, and the warnings that it has given.
class Call {
 public:
  // Throws UsageError. The context, and the cluster of processes that share the call, must outlive
  // it.
  explicit Call(const Context& context, Cluster& cluster = single_process());

  // Returns work(), which runs with the call's threads and can be cancelled.
  template <class Work>
  auto run(const Work& work) const {
    return result_of(work, /*alone=*/false);
  }
  // The same for work that reads no ratings, and is shared out in this many tasks at most. With one
  // task or one thread, it runs without_threads().
  template <class Work>
  auto serve(size_t tasks, const Work& work) const {
    return result_of(work, tasks <= 1 || context_.threads == 1);
  }

  const Context& context() const { return context_; }
  const Kernels& kernels() const { return *kernels_; }
  void use_isa(Isa isa) { kernels_ = &kernels_for(isa); }
  uint64_t memory() const;
  Workspace workspace() const;
  Cluster& cluster() const { return cluster_; }

  Observer& observer() const;
  // These take marked text (core/error.h).
  void note(std::string text) const { observer().on_note(Message(std::move(text))); }
  // A call that prepares its data more than once gives each warning once.
  void warn(std::string text);
  const std::vector<Message>& warnings() const { return warnings_; }

 private:
  template <class Work>
  auto result_of(const Work& work, bool alone) const {
    using Result = decltype(work());
    if constexpr (std::is_void_v<Result>) {
      execute(work, alone);
    } else {
      std::optional<Result> result;
      execute([&] { result.emplace(work()); }, alone);
      return *std::move(result);
    }
  }
  void execute(const std::function<void()>& work, bool alone) const;

  const Context& context_;
  Cluster& cluster_;
  const Kernels* kernels_;
  std::vector<Message> warnings_;
};

// Throws UsageError unless it is a possible number of threads.
void validate_threads(uint32_t threads);

}  // namespace tilemf
