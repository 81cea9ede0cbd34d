#include "cli/completion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "run/arguments.hpp"

namespace poolcheck::cli {
namespace {

enum class Takes : std::uint8_t { nothing, text, path, op, choice };

Takes takes(const Flag& flag) {
  if (flag.value.empty()) return Takes::nothing;
  if (!flag.choices.empty()) return Takes::choice;
  if (flag.value == "OP") return Takes::op;
  const bool path = flag.value.starts_with("FILE") || flag.value == "DIR" || flag.value == "PATH";
  return path ? Takes::path : Takes::text;
}

/// The command's flags proper, with the one that the parser adds.
Flags named_flags(const Command& command) {
  Flags flags = command.flags;
  std::erase_if(flags, std::mem_fn(&Flag::positional));
  flags.push_back({.name = "--help", .help = "Show the command's flags"});
  return flags;
}

/// One that takes nothing, if the command has none.
Flag first_positional(const Command& command) {
  const auto found = std::ranges::find_if(command.flags, &Flag::positional);
  return found == command.flags.end() ? Flag{} : *found;
}

// `list` starts a line with each op's name, and indents every other line.
constexpr std::string_view kListOps = "poolcheck list 2>/dev/null | cut -d' ' -f1";

std::string bash_reply(const Flag& argument) {
  switch (takes(argument)) {
    case Takes::path:
      return "compopt -o default";
    case Takes::op:
      // compgen expands its words, and these come from a file.
      return fmt::format("words=$({} | grep -x '[[:alnum:]_.-]*')", kListOps);
    case Takes::choice:
      return fmt::format("words='{}'", fmt::join(argument.choices, " "));
    default:
      return ":";
  }
}

std::string bash(const std::vector<Command>& commands) {
  std::string names;
  std::string values;
  std::string others;
  for (const Command& command : commands) {
    names += command.name + " ";
    std::vector<std::string> flags;
    for (const Flag& flag : named_flags(command)) {
      flags.push_back(flag.name);
      if (takes(flag) == Takes::nothing) continue;
      values += fmt::format("    '{} {} '*) {} ;;\n", command.name, flag.name, bash_reply(flag));
    }
    others += fmt::format("    '{0} '*' -'*) words='{1}' ;;\n    '{0} '*) {2} ;;\n", command.name,
                          fmt::join(flags, " "), bash_reply(first_positional(command)));
  }
  return fmt::format(R"sh(_poolcheck() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  if ((COMP_CWORD == 1)); then words='{}--help --version'; else
  case "${{COMP_WORDS[1]}} $before $word" in
{}{}  esac; fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -F _poolcheck poolcheck
)sh",
                     names, values, others);
}

std::string escaped(const std::string& text, std::string_view special) {
  std::string result;
  for (const char byte : text) {
    if (special.find(byte) != std::string_view::npos) result += '\\';
    result += byte;
  }
  return result;
}

std::string zsh_action(const Flag& argument) {
  switch (takes(argument)) {
    case Takes::nothing:
      return "";
    case Takes::path:
      return ":path:_files";
    case Takes::op:
      return fmt::format(":op:{{compadd -- $({})}}", kListOps);
    case Takes::choice:
      return fmt::format(":choice:({})", fmt::join(argument.choices, " "));
    default:
      return ":value: ";
  }
}

std::string zsh(const std::vector<Command>& commands) {
  std::vector<std::string> described;
  std::string branches;
  for (const Command& command : commands) {
    described.push_back(command.name + ":" + command.help);
    std::vector<std::string> arguments;
    arguments.reserve(command.flags.size() + 1);
    for (const Flag& flag : named_flags(command)) {
      arguments.push_back(
          fmt::format("*{}[{}]{}", flag.name, escaped(flag.help, "[]:"), zsh_action(flag)));
    }
    if (takes(first_positional(command)) != Takes::nothing) {
      arguments.push_back("*" + zsh_action(first_positional(command)));
    }
    branches += fmt::format("    {}) _arguments {} ;;\n", command.name, run::shell_join(arguments));
  }
  return fmt::format(R"sh(#compdef poolcheck
_poolcheck() {{
  if ((CURRENT == 2)); then
    local -a known=({})
    _describe command known
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _poolcheck ]]; then _poolcheck "$@"; else compdef _poolcheck poolcheck; fi
)sh",
                     run::shell_join(described), branches);
}

std::string fish_values(const Flag& argument) {
  switch (takes(argument)) {
    case Takes::path:
      return " -F";
    case Takes::op:
      return fmt::format(" -f -a \"({})\"", kListOps);
    case Takes::choice:
      return fmt::format(" -f -a '{}'", fmt::join(argument.choices, " "));
    default:
      return " -f";
  }
}

std::string fish(const std::vector<Command>& commands) {
  std::string script;
  for (const Command& command : commands) {
    script += fmt::format("complete -c poolcheck -n __fish_use_subcommand -f -a {} -d {}\n",
                          command.name, run::shell_join({command.help}));
    const std::string within =
        fmt::format("complete -c poolcheck -n '__fish_seen_subcommand_from {}'", command.name);
    script += within + fish_values(first_positional(command)) + "\n";
    for (const Flag& flag : named_flags(command)) {
      script += fmt::format("{} -l {}{} -d {}\n", within, flag.name.substr(2),
                            takes(flag) == Takes::nothing ? "" : " -r" + fish_values(flag),
                            run::shell_join({flag.help}));
    }
  }
  return script;
}

const std::map<std::string, std::string (*)(const std::vector<Command>&)> kWriters = {
    {"bash", bash}, {"fish", fish}, {"zsh", zsh}};

}  // namespace

std::vector<std::string> shells() {
  std::vector<std::string> names;
  names.reserve(kWriters.size());
  for (const auto& [name, writer] : kWriters) names.push_back(name);
  return names;
}

std::string completion_script(const std::string& shell, const std::vector<Command>& commands) {
  return kWriters.at(shell)(commands);
}

}  // namespace poolcheck::cli
