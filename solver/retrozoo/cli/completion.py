"""The `completion` command."""

from argparse import SUPPRESS, Action, Namespace
from collections.abc import Iterable, Sequence

from retrozoo.cli.main import COMMANDS, command_parser
from retrozoo.cli.parser import Parser
from retrozoo.formats.position import notation_names, rule_names
from retrozoo.games.dobutsu.variant import BUILT_IN, MATERIAL_NAMES
from retrozoo.games.registry import GAME_NAMES

# The scripts ask retrozoo for candidates, so they never go stale. The shell completes file names.
_SCRIPTS = {
    "bash": """\
_retrozoo() {
    COMPREPLY=($(retrozoo completion bash --typed="${COMP_LINE:0:COMP_POINT}"))
}
complete -o default -F _retrozoo retrozoo""",
    "zsh": """\
_retrozoo() {
    compadd -- $(retrozoo completion zsh --typed="${words[1,CURRENT]}") || _files
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _retrozoo retrozoo""",
    "fish": "complete -c retrozoo -a '(retrozoo completion fish --typed=(commandline -cp))'",
}


def configure_completion(parser: Parser) -> None:
    """Print a script that makes the Tab key complete commands, options, games and notations.

    Put one of these lines in the shell's start-up file.

    examples:
      eval "$(retrozoo completion bash)"
      eval "$(retrozoo completion zsh)"
      retrozoo completion fish | source
    """
    parser.add_argument("shell", choices=_SCRIPTS)
    parser.add_argument("--typed", help=SUPPRESS)


def run_completion(args: Namespace) -> None:
    if args.typed is None:
        print(_SCRIPTS[args.shell])
        return
    *words, prefix = f"{args.typed}$".split()  # the $ ensures a last word, even after a space
    for word in _candidates(words[1:], prefix.startswith("-")):
        if word.startswith(prefix[:-1]):
            print(word)


def _candidates(words: Sequence[str], is_option: bool) -> Iterable[str]:
    """Return the words that may follow the complete `words` of a command line."""
    if not words or words == ["help"]:
        return ("--help", "--version") if is_option else COMMANDS
    if words[0] not in COMMANDS:
        return ()
    known = command_parser(words[0])._actions  # noqa: SLF001 - argparse has no public list
    actions = [action for action in known if action.help != SUPPRESS]
    options = {option: action for action in actions for option in action.option_strings}
    if words[-1] in options and options[words[-1]].nargs != 0:
        return _values(options[words[-1]])
    if is_option:
        return options
    return [value for action in actions if not action.option_strings for value in _values(action)]


def _values(action: Action) -> Iterable[str]:
    match action.dest:
        case "game":  # some commands take only the games that their help names
            return [game for game in GAME_NAMES if game in str(action.help)] or GAME_NAMES
        case "position" | "start":
            return GAME_NAMES
        case "notation" | "to":
            return notation_names()
        case "rules":
            return rule_names()
        case "variant":
            return BUILT_IN
        case "without":
            return MATERIAL_NAMES
    return action.choices or ()
