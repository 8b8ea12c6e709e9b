#include "io/store/write_ratings.h"

#include <fmt/format.h>

#include "io/events/packed_events.h"
#include "io/file/in_order.h"
#include "io/file/output_file.h"
#include "io/file/table.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

void append_lines(std::string& text, const Event& event, const Events& events) {
  const size_t start = text.size();
  append_csv_field(text, (*events.users)[event.user]);
  append_csv_field(text += ',', (*events.items)[event.item]);
  if (events.traits.has_values) append_number(text += ',', event.value);
  if (events.traits.has_times) (text += ',') += time_text(event.when());
  text += '\n';
  if (events.traits.has_values) return;
  // Pairs without values must read back as such, so the line stands as often as it did.
  const size_t length = text.size() - start;
  for (auto left = static_cast<uint64_t>(event.value); left > 1; --left) {
    text.append(text, start, length);
  }
}

std::shared_ptr<const IdList> numbers_from_one(uint32_t count) {
  const auto ids = std::make_shared<IdList>();
  for (uint32_t number = 1; number <= count; ++number) ids->push_back(std::to_string(number));
  return ids;
}

}  // namespace

Events generated_events(const SynthShape& shape, uint64_t seed) {
  constexpr uint64_t kPartEvents = 1 << 16;
  const auto synthesizer = std::make_shared<const Synthesizer>(shape, seed);
  Events events{numbers_from_one(shape.users),
                numbers_from_one(shape.items),
                {0},
                {.has_times = true, .may_repeat = false},
                {},
                shape.ratings};
  uint64_t size = 0;
  for (uint32_t user = 0; user < shape.users; ++user) {
    size += synthesizer->user_counts()[user];
    if (size < kPartEvents && user + 1 < shape.users) continue;
    events.part_bounds.push_back(user + 1);
    size = 0;
  }
  events.open = [synthesizer](Access /*access*/) { return synthesizer->reader(); };
  return events;
}

Store synthesize_store(const SynthShape& shape, uint64_t seed, const Workspace& workspace) {
  return stores_of_sides(generated_events(shape, seed), "", workspace).front().value();
}

void write_csv(const Events& events, const std::string& path, std::string_view value_name) {
  struct Part {
    EventReader reader;
    std::string text;
  };
  const auto format = [&](size_t number, Part& part) {
    part.text.clear();
    events.for_each_user(number, part.reader, [&](uint32_t /*user*/, std::span<const Event> own) {
      for (const Event& event : own) append_lines(part.text, event, events);
    });
  };
  OutputFile file(path);
  file.write(fmt::format("userId,movieId{}{}\n",
                         events.traits.has_values ? fmt::format(",{}", value_name) : "",
                         events.traits.has_times ? ",timestamp" : ""));
  make_in_order<Part>(events.parts(), format, [&](const Part& part) { file.write(part.text); });
  check_unchanged(events);
  file.publish();
}

}  // namespace tilemf
