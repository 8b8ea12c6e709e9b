#include "apps/training/ranks.h"

#include <filesystem>

#include "apps/cli/output/console.h"
#include "apps/cli/process/job.h"
#include "core/ratings/stripe_columns.h"
#include "io/model/settings_json.h"
#include "parallel/schedule/ring.h"

namespace tilemf {
namespace {

// Covers all that a process with these users reads of the ratings.
uint64_t fingerprint_of_band(const Ratings& ratings, const Band& users) {
  const StripeColumns columns = stripe_columns(ratings, users.first, users.end);
  Ratings part = ratings;
  part.user_column = columns.users;
  part.item_column = columns.items;
  part.codes = columns.codes;
  part.values = columns.values;
  const uint64_t sums[] = {fingerprint(part), checksum(bytes_of(std::span(&ratings.stats, 1))),
                           checksum(bytes_of(ratings.users.counts)),
                           checksum(bytes_of(ratings.items.counts))};
  return checksum(bytes_of(sums));
}

// The first process compares each other's `own` with expected(rank). None goes on before it has.
template <class Expected>
void require_as_expected(Cluster& cluster, uint64_t own, Expected expected, std::string_view what,
                         std::string_view remedy) {
  const std::vector<uint64_t> seen = cluster.collect(own);
  for (uint32_t rank = 1; leads_job() && rank < cluster.size(); ++rank) {
    if (seen[rank] != expected(rank)) {
      throw DataError("MPI ranks 0 and {} differ in {}: {}", rank, what, remedy);
    }
  }
  cluster.barrier();
}

void require_alike(Cluster& cluster, std::string_view own, std::string_view what,
                   std::string_view remedy) {
  const uint64_t sum = checksum(own);
  require_as_expected(
      cluster, sum, [&](uint32_t /*rank*/) { return sum; }, what, remedy);
}

constexpr std::string_view kSameFiles = "give each the same flags, and the same, undamaged files";

// The first process has checked all of its ratings, so what equals them is sound too.
void require_same_ratings(Cluster& cluster, const Ratings& ratings, const std::string& path) {
  const Ring ring(ratings, cluster.size());
  const auto expected = [&](uint32_t rank) {
    return fingerprint_of_band(ratings, ring.users(rank));
  };
  require_as_expected(cluster, leads_job() ? 0 : expected(cluster.rank()), expected,
                      "the training ratings of " + path, kSameFiles);
  if (const uint32_t stripes = ratings.users.stripes(); stripes < cluster.size()) {
    log_warning(fmt::format("{} has work for only {} of the {} MPI ranks: start fewer", path,
                            stripes, cluster.size()));
  }
}

}  // namespace

void refuse_unshared(const RunFlags& run, const std::string& data, ModelKind model) {
  if (job_cluster() == nullptr) return;
  const auto refuse = [](bool asked, std::string_view what, std::string_view remedy) {
    if (asked) {
      throw UsageError("{} does not work under MPI: {}, or run without mpirun", what, remedy);
    }
  };
  refuse(model == ModelKind::kBpmf, "--model bpmf", "choose mf, biased or pmf");
  refuse(run.folds.has_value(), "--folds", "use --valid or --holdout");
  refuse(!run.warm_start.empty(), "--warm-start", "train from a random start");
  for (const std::string& path : {data, run.validation.path}) {
    refuse(path == "-", "standard input", "convert it to a store");
    std::error_code ignored;
    refuse(std::filesystem::is_other(path, ignored), fmt::format("{}, a pipe or device,", path),
           "convert it to a store");
  }
}

TrainingData load_in_every_rank(const std::string& data, const ValidationFlags& validation,
                                const InputFlags& input, uint64_t seed) {
  // A holdout is drawn from all ratings.
  const bool in_part = !leads_job() && !validation.holdout && is_file_of(kStoreFile, data);
  return validation.prepare(in_part ? open_store_unread(data) : input.load(data), input, seed);
}

void require_same_data(const TrainingData& data, const std::string& path) {
  Cluster* const cluster = job_cluster();
  if (cluster == nullptr) return;
  require_same_ratings(*cluster, data.train(), path);
  const uint64_t valid = data.valid() != nullptr ? fingerprint(data.valid()->ratings()) : 0;
  require_alike(*cluster, std::to_string(valid), "the validation ratings", kSameFiles);
}

void require_same_run(const Settings& settings, const RunFlags& run, const RunRecord* resumed) {
  Cluster* const cluster = job_cluster();
  if (cluster == nullptr) return;
  require_alike(*cluster,
                fmt::format("{} {} {} {}", TILEMF_VERSION, settings_to_json(settings), run.patience,
                            run.checkpoint.empty()),
                "their settings", "give each the same flags, and the same version of tilemf");
  // Two runs do not take the same times, and two checkpoints of one run differ in their number.
  require_alike(*cluster, resumed != nullptr ? bytes_of(resumed->epoch_seconds) : "",
                "the checkpoint of --resume", kSameFiles);
}

}  // namespace tilemf
