// Each of these declares some commands, whose actions turn arguments into calls of the engine.
// `arguments` must outlive `line`.
#pragma once

#include "clients/cli/command_line.h"

namespace shoal::cli {

void declare_studio_commands(CommandLine& line, Arguments& arguments);
void declare_player_commands(CommandLine& line, Arguments& arguments);
void declare_key_commands(CommandLine& line, Arguments& arguments);
void declare_upkeep_commands(CommandLine& line, Arguments& arguments);
void declare_seal_commands(CommandLine& line, Arguments& arguments);
void declare_doctor_commands(CommandLine& line, Arguments& arguments);
void declare_play_commands(CommandLine& line, Arguments& arguments);
void declare_manual_commands(CommandLine& line, Arguments& arguments);
void declare_node_commands(CommandLine& line, Arguments& arguments);
void declare_tracker_commands(CommandLine& line, Arguments& arguments);

}  // namespace shoal::cli
