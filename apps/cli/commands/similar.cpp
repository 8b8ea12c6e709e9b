
#include "apps/cli/commands/command.h"
#include "apps/cli/flags/shared_flags.h"
#include "apps/cli/output/list_printer.h"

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
    flags.option("--encoding", "NAME", text_.encoding,
                 "Of the titles, such as latin1 [by the byte-order mark, or UTF-8]");
  }

  void run() override {
    const Model model = Model::load(model_, context());
    printer_.prepare(model, text_);
    const ListOptions options = lists_.options();
    const std::string_view items[] = {item_};
    printer_.print(
        items, options.top, [&](auto some) { return model.similar(some, options, context()); },
        {"item", "similar"}, json());
  }

  std::string model_;
  std::string item_;
  TextOptions text_;
  ListFlags lists_;
  ListPrinter printer_;
};

}  // namespace

std::unique_ptr<Command> similar_command() { return std::make_unique<Similar>(); }

}  // namespace tilemf
