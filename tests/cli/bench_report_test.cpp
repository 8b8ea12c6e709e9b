// What `bench` says of made-up measurements.

#include "apps/cli/output/bench_report.h"

#include <regex>

#include <gmock/gmock.h>

namespace tilemf {
namespace {

using testing::HasSubstr;
using testing::Not;

// Rank 8 under dsgd, on one thread and on two. Rates are in millions.
BenchReport report_of(const Spread& one, const Spread& two, uint32_t repeats = 3) {
  BenchReport report;
  report.usable_cpus = 2;
  report.has_schedule = true;
  report.plan = {{{.rank = 8, .epochs = 1}}, {1, 2}, repeats, {}};
  for (const uint32_t threads : report.plan.threads) {
    const Spread& rate = threads == 1 ? one : two;
    MeasuredRun& run = report.runs.emplace_back();
    run.settings = report.plan.settings.front();
    run.threads = threads;
    run.updates_per_second = {rate.median * 1e6, rate.min * 1e6, rate.max * 1e6};
    run.speedup = rate.median / one.median;
  }
  report.simulation = {{4, 3}, {8, 3.3}};
  report.max_threads = 44;
  report.useful_threads = 6;
  report.advice = advise_threads(report.runs, 2);
  return report;
}

TEST(BenchReport, NamesTheRowsBehindFirmAdvice) {
  const BenchReport report = report_of({100, 98, 101}, {190, 188, 191});
  const std::string table = bench_table(report);
  EXPECT_THAT(table, HasSubstr("at most 44 threads, and gains under 5% from more than 6."));
  EXPECT_THAT(table, HasSubstr("Recommended: --threads 2"));
  EXPECT_THAT(table, HasSubstr("rows of dsgd with rank 8 and threads 1,2."));
  EXPECT_THAT(table, HasSubstr("agree within 4%"));
  EXPECT_EQ(bench_json(report).at("noisy"), false);
  EXPECT_THAT(bench_svg(report), Not(HasSubstr("noisy")));
}

TEST(BenchReport, GivesEachRowsPrecision) {
  BenchReport report = report_of({100, 98, 101}, {190, 188, 191});
  report.runs[0].settings.precision = Precision::kAuto;
  report.runs[1].settings.precision = Precision::kFloat32;
  EXPECT_THAT(bench_table(report), testing::ContainsRegex("8 +int16 +dsgd +1 "));
  EXPECT_THAT(bench_table(report), testing::ContainsRegex("8 +float32 +dsgd +2 "));
}

TEST(BenchReport, SaysWhenTheMachineIsTooNoisy) {
  const BenchReport report = report_of({100, 90, 110}, {190, 100, 200});
  const std::string table = bench_table(report);
  EXPECT_THAT(table, Not(HasSubstr("Recommended")));
  EXPECT_THAT(table, HasSubstr("too noisy"));
  EXPECT_THAT(table, HasSubstr("rank 8 on 2 threads differ by 100%"));
  EXPECT_THAT(table, HasSubstr("also allow --threads 1"));
  EXPECT_EQ(bench_json(report).at("noisy"), true);
  EXPECT_THAT(bench_svg(report), HasSubstr("Too noisy"));
}

TEST(BenchReport, ClaimsNothingOfTheNoiseAfterOneRun) {
  const BenchReport report = report_of({100, 100, 100}, {190, 190, 190}, 1);
  EXPECT_THAT(bench_table(report), HasSubstr("--repeats 3"));
  EXPECT_TRUE(bench_json(report).at("noisy").is_null());
}

TEST(BenchReport, DrawsEachRangeToScaleAndWithinTheAxis) {
  const std::string svg = bench_svg(report_of({100, 90, 110}, {190, 100, 300}));
  const std::regex bar(R"(class='range' d='M\S+ ([\d.]+)h6m-3 0V([\d.]+))");
  std::vector<double> lengths;
  for (std::sregex_iterator at(svg.begin(), svg.end(), bar), end; at != end; ++at)
    lengths.push_back(std::stod((*at)[1]) - std::stod((*at)[2]));
  ASSERT_EQ(lengths.size(), 2);
  EXPECT_NEAR(lengths[1] / lengths[0], 10, 0.1);
  EXPECT_THAT(svg, HasSubstr(">300</text>"));
}

}  // namespace
}  // namespace tilemf
