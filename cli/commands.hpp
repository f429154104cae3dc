// The commands of `lora-mcts`. Each takes the words after its name, and refuses by throwing.
#pragma once

#include "cli/arguments.hpp"

namespace lora::cli {

void search_command(const Words& words);
void trace_command(const Words& words);
void replay_command(const Words& words);
void report_command(const Words& words);
void record_command(const Words& words);
void compare_command(const Words& words);
void bench_command(const Words& words);
void stress_command(const Words& words);
void transforms_command(const Words& words);

}  // namespace lora::cli
