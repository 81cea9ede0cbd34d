#include "cli/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <iostream>

#include "run/arguments.hpp"
#include "run/name_match.hpp"

namespace poolcheck::cli {
namespace {

constexpr const char* kSummary =
    "Checks tensor ops against their specs: is the spec sound, is the kernel right, and does it do "
    "the work that the spec predicts?";
constexpr const char* kFooter =
    "Exit status: 0 passed, 1 a check failed, 2 wrong usage or an unreadable path, 3 this machine "
    "cannot do it.";
constexpr std::size_t kHelpNameColumns = 32;

// Each stores one value from the command line, and gives what it should have been if it is not.
template <class Text>
const char* store(Text& target, const std::string& text) {
  target = text;
  return nullptr;
}

template <class Item>
const char* store(std::vector<Item>& target, const std::string& text) {
  target.emplace_back(text);
  return nullptr;
}

const char* store(std::uint64_t& target, const std::string& text) {
  const auto count = run::parse_count(text);
  target = count.value_or(0);
  return count ? nullptr : "a whole number from 0";
}

const char* store(double& target, const std::string& text) {
  const bool valid = CLI::detail::lexical_cast(text, target) && std::isfinite(target) && target > 0;
  return valid ? nullptr : "a number above 0";
}

const char* store(report::Format& target, const std::string& text) {
  target = report::formats().at(text);
  return nullptr;
}

template <class Target>
constexpr bool kRepeats = false;
template <class Item>
constexpr bool kRepeats<std::vector<Item>> = true;

void check_value(const Flag& flag, const std::string& text) {
  // An unset variable in a script must not select the default, such as the built-in kernel.
  if (text.empty()) throw UsageError(fmt::format("{} is empty", flag.name));
  if (!flag.choices.empty() && std::ranges::count(flag.choices, text) == 0) {
    throw UsageError(flag.name + ": " +
                     run::unknown_name(CLI::detail::to_lower(flag.value), text, flag.choices));
  }
}

void add(CLI::App& app, const Flag& flag, bool* target) {
  app.add_flag(flag.name, *target, flag.help);
}

template <class Target>
void add(CLI::App& app, const Flag& flag, Target* target) {
  const auto take = [&flag, target](const CLI::results_t& texts) {
    // Were the last to win, `--kernel a --kernel b` would pass with `a` unchecked.
    if (!kRepeats<Target> && texts.size() > 1) {
      throw UsageError(fmt::format("{} can be given only once", flag.name));
    }
    for (const std::string& text : texts) {
      check_value(flag, text);
      if (const char* wanted = store(*target, text)) {
        throw UsageError(fmt::format("{} takes {}, not '{}'", flag.name, wanted, text));
      }
    }
    return true;
  };
  CLI::Option* option = app.add_option(flag.name, take, flag.help)->required(flag.required);
  option->option_text(flag.positional() ? " " : flag.value)->take_all();
  if (kRepeats<Target>) {
    // A flag takes one value each time, so that a path may follow it.
    option->expected(1, -1)->allow_extra_args(flag.positional());
  }
}

/// An unset variable in `--output $FILE --strict` must not make a file of the next flag.
void refuse_flags_as_values(const std::vector<Command>& commands,
                            const std::vector<std::string>& words) {
  if (words.empty()) return;
  const auto command = std::ranges::find(commands, words.front(), &Command::name);
  if (command == commands.end()) return;
  for (std::size_t i = 1; i < words.size() && words[i] != "--"; ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    const auto flag = std::ranges::find(command->flags, name, &Flag::name);
    if (flag == command->flags.end() || flag->positional() ||
        std::holds_alternative<bool*>(flag->target)) {
      continue;
    }
    // CLI11 would take the next word for this one's value.
    if (words[i] == name + "=") throw UsageError(fmt::format("{} is empty", name));
    if (words[i] != name || ++i == words.size()) continue;
    if (words[i].starts_with("--") || words[i] == "-h") {
      throw UsageError(fmt::format(
          "{0} needs a value, but the flag {1} follows it. If that is the value, write {0}={1}",
          name, words[i]));
    }
  }
}

/// Throws UsageError for the first word that the parser had no place for.
void refuse_extras(const CLI::App& app, const std::vector<Command>& commands) {
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.push_back(command.name);
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    throw UsageError(word.starts_with('-')
                         ? fmt::format("{} needs a command before it; see --help", word)
                         : run::unknown_name("command", word, names));
  }
  for (const CLI::App* command : app.get_subcommands()) {
    names.clear();
    for (const CLI::Option* option : command->get_options()) {
      if (option->nonpositional()) names.push_back(option->get_name());
    }
    for (const std::string& word : command->remaining()) {
      if (word == "--") continue;
      throw UsageError(fmt::format(
          "{}: {}", command->get_name(),
          word.starts_with('-') ? run::unknown_name("flag", word.substr(0, word.find('=')), names)
                                : fmt::format("'{}' is one argument too many", word)));
    }
  }
}

}  // namespace

Action parse(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  refuse_flags_as_values(commands, words);
  CLI::App app(kSummary, "poolcheck");
  app.allow_extras()->require_subcommand(0, 1)->footer(kFooter);
  app.get_formatter()->column_width(kHelpNameColumns);
  app.set_version_flag("--version", "poolcheck " POOLCHECK_VERSION);
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.help);
    for (const Flag& flag : command.flags) {
      std::visit([&](auto* target) { add(parser, flag, target); }, flag.target);
    }
  }
  // CLI11 takes them last first.
  std::vector<std::string> reversed(words.rbegin(), words.rend());
  if (!words.empty() && words.front() == "help") {
    reversed.pop_back();
    reversed.insert(reversed.begin(), "--help");
  }
  try {
    app.parse(reversed);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return [] { return ExitStatus::passed; };
  } catch (const CLI::ArgumentMismatch&) {
    throw UsageError(fmt::format("{} needs a value; see --help", words.back()));
  } catch (const CLI::ParseError& error) {
    refuse_extras(app, commands);
    throw UsageError(fmt::format("{}; see --help", error.what()));
  }
  refuse_extras(app, commands);
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.action;
  }
  std::cerr << app.help();
  return [] { return ExitStatus::usage; };
}

}  // namespace poolcheck::cli
