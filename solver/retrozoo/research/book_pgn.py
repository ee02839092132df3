"""A book as one game of PGN, with a variation for each branch and a value for each move."""

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.history import History
from retrozoo.games.records.draft import DEEPEST_VARIATION
from retrozoo.games.records.pgn_writer import format_pgn
from retrozoo.games.records.record import NO_RESULT, RESULTS, Record, Variation
from retrozoo.notation.san import FAIRY_SAN
from retrozoo.research.book import Book, Node


def book_pgn(book: Book) -> str:
    root = book.root
    line, history = _variation(root.children[0], 0), History(root.position, *root.counters)
    for move in line.moves:
        history.push(move)
    result = RESULTS[ending.winner] if (ending := history.ending()) else NO_RESULT
    tags = {"Event": f"Best lines, to ply {book.depth}", "Annotator": "retrozoo"}
    comments = {0: [_comment(root)], **line.comments}
    return format_pgn(Record(history, result, tags, comments, variations=line.variations))


def _variation(first: Node, nesting: int) -> Variation:
    """A move and the first choice at every later ply. A first choice carries its rivals."""
    if nesting > DEEPEST_VARIATION:
        raise InvalidInputError(
            f"the variations would nest over {DEEPEST_VARIATION} deep; give a smaller --depth"
        )
    nodes = [first]
    while nodes[-1].children:
        nodes.append(nodes[-1].children[0])
    rivals = {
        ply: [_variation(rival, nesting + 1) for rival in node.parent.children[1:]]
        for ply, node in enumerate(nodes, 1)
        if node.parent and node.parent.children[0] is node
    }
    comments = {ply: [_comment(node)] for ply, node in enumerate(nodes, 1)}
    return Variation([node.move for node in nodes if node.move], comments, variations=rivals)


def _comment(node: Node) -> str:
    return "; ".join([str(node.value), *node.remarks(FAIRY_SAN.name)])
