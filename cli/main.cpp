#include "cli/commands.hpp"
#include "ir/support.hpp"
#include "ir/text_writer.hpp"

namespace {

using namespace lora;

struct Command {
  std::string_view name, summary;
  void (*run)(const cli::Words&);
};

constexpr std::array kCommands{
    Command{"search", "search for the fastest plans, and write optimized_lora.cu",
            cli::search_command},
    Command{"trace", "print the best trace of a run", cli::trace_command},
    Command{"report", "rebuild the HTML report of a run", cli::report_command},
    Command{"replay", "rebuild the file of a trace, with no GPU", cli::replay_command},
    Command{"bench", "check and time a file beside PyTorch", cli::bench_command},
    Command{"stress", "check and time a trace on many fresh inputs", cli::stress_command},
    Command{"record", "measure every schedule of a closed space", cli::record_command},
    Command{"compare", "compare search strategies on recorded measurements", cli::compare_command},
    Command{"transforms", "list the transformations", cli::transforms_command},
};

void print_usage(FILE* stream) {
  fmt::print(stream, "Usage: lora-mcts COMMAND [--help]\n\n");
  for (const Command& command : kCommands)
    fmt::print(stream, "  {:12}{}\n", command.name, command.summary);
}

}  // namespace

int main(int argc, char** argv) try {
  cli::api_key();
  const cli::Words words(argv + 1, argv + argc);
  if (words.empty()) {
    print_usage(stderr);
    return 1;
  }
  if (words.front() == "--help" || words.front() == "-h") {
    print_usage(stdout);
  } else if (words.front() == "--version") {
    fmt::print("lora-mcts {}\n", LORA_VERSION);
  } else {
    named(kCommands, words.front(), "command").run({words.begin() + 1, words.end()});
  }
  require(std::fflush(stdout) == 0, "cannot write the output");
} catch (const std::exception& error) {
  std::fprintf(stderr, "lora-mcts: %s\n", printable(error.what()).c_str());
  return 1;
}
