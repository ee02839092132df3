"""The headers of KIF and CSA, as PGN's tags."""

import re

from retrozoo.core.text_files import normalized
from retrozoo.games.records.draft import Drafts

_NAMES = {
    "White": "先手 下手 N+", "Black": "後手 上手 N-",
    "WhiteTeam": "先手のチーム", "BlackTeam": "後手のチーム",
    "WhiteShortName": "先手省略名", "BlackShortName": "後手省略名",
    "Event": "棋戦 EVENT", "Site": "場所 SITE", "Title": "表題 作品名",
    "Date": "開始日時 対局日 START_TIME", "EndDate": "終了日時 END_TIME",
    "TimeLimit": "持ち時間 TIME_LIMIT TIME", "Byoyomi": "秒読み", "TimeSpent": "消費時間",
    "Opening": "戦型 OPENING", "Author": "作者", "Source": "出典 掲載", "Remark": "備考 NOTE",
    "Result": "結果 勝敗 勝者",
}  # fmt: skip
TAGS = {key: tag for tag, keys in _NAMES.items() for key in keys.split()}

_DATE = re.compile(
    r"([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?(?: ?\(.\))? *([0-9]{1,2}:[0-9:]+)?"
)


def add_header(drafts: Drafts, key: str, value: str, line: int) -> None:
    """A header that has no tag, or whose tag another one has taken, becomes a comment.

    Live broadcasts add the time of the end after the moves, where it begins no game.
    """
    is_late = TAGS.get(key) == "EndDate" and drafts.current.moves
    draft = drafts.current if is_late else drafts.header(line)
    if not (value := value.strip()):
        return
    if key == "勝者" and not value.endswith("勝ち"):
        value += "の勝ち"
    tags = {TAGS[key]: value} if key in TAGS else {}
    if "Date" in TAGS.get(key, "") and (date := _DATE.fullmatch(normalized(value))):
        tags = {TAGS[key]: f"{date[1]}.{date[2]:0>2}.{date[3]:0>2}"}
        if date[4]:
            tags[TAGS[key].replace("Date", "Time")] = date[4]
    if tags and all(draft.tags.get(name, text) == text for name, text in tags.items()):
        draft.tags |= tags
    else:
        draft.main.add_comment(f"{key}: {value}")
