#include "core/ranking/similar.h"

#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/input.h"
#include "apps/cli/flags/list_flags.h"
#include "io/model/model_file.h"

namespace tilemf {
namespace {

class Similar : public Command {
 public:
  Similar()
      : Command({"similar", "List the items most like one item",
                 "tilemf similar movies.model --item 1 --titles ml-25m.zip"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("MODEL", model_, kModelHelp);
    flags.option("--item", "ID", item_, "The item to start from").required = true;
    lists_.declare(flags, "The length of the list [10]");
    printer_.declare(flags);
    flags.option("--encoding", "NAME", encoding_,
                 "Of the titles, such as latin1 [by the byte-order mark, or UTF-8]");
  }

  void run() override {
    lists_.validate();
    const ModelFile file = open_model(model_);
    const Factors& items = file.model.items;
    const uint32_t item = row_of(items.ids, item_, "item", model_, "");
    printer_.prepare(items.ids, encoding_);
    const Ranking ranking =
        similar_items(items, lists_.candidates(file.model), item, lists_.length());
    Table table = printer_.table("item", "similar", json());
    table.add(1, [&](size_t /*part*/, TableRows& rows) { printer_.add(rows, item_, ranking); });
    table.finish();
  }

  std::string model_;
  std::string item_;
  std::string encoding_;
  ListFlags lists_;
  ListPrinter printer_;
};

}  // namespace

std::unique_ptr<Command> similar_command() { return std::make_unique<Similar>(); }

}  // namespace tilemf
