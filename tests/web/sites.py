"""Made-up games, laid out as the sites' own writers lay them out.

lishogi's tags, times, comments and side lines follow scalashogi's KifModel and the site's two
NotationDump files, and its moves are shogiops'. pychess's follow its server's `pgn`,
`annotated_game_moves` and the analysis board's `getPgn`, and its moves are pyffish's.
"""

LISHOGI_GAME = """\
開始日時：2025/03/14 18:02:11
終了日時：2025/03/14 18:04:40
棋戦：Casual Dobutsu game
場所：https://lishogi.org/abcd1234
持ち時間：5分+10秒
手合割：平手
先手：ann_25
後手：lishogi AI level 3
手数----指手---------消費時間--
   1   １三ライオン(24)   (00:00/00:00:00)
   2   ２三ひよこ(22)   (00:00/00:00:00)
   3   同　ぞう(34)   (00:12/00:00:12)
   4   ２二ぞう(11)   (00:02/00:00:02)
   5   ２四ライオン(13)   (00:40/00:00:52)
   6   １一ライオン(21)   (00:01/00:00:03)
   7   投了"""

# Two chapters. A mark is written as its name, and later side lines come first.
LISHOGI_STUDY = """\
棋戦：はじめての研究 - Chapter 1
場所：https://lishogi.org/study/abcd1234/efgh5678
手合割：平手
先手：
後手：
手数----指手---------消費時間--
* はじめての対局
   1   １三ライオン(24)
   2   ２三ひよこ(22)
* Good move
* 強い手
* [%csl G2c][%cal G3d2c]
   3   同　ぞう(34)
   4   ２二ぞう(11)
   5   ２四ライオン(13)

変化：4手
   4   ３二きりん(31)
* こちらも
   5   ２四ライオン(13)

変化：5手
   5   ２四きりん(14)

変化：1手
   1   ２二ひよこ(23)


棋戦：はじめての研究 - Chapter 2
場所：https://lishogi.org/study/abcd1234/ijkl9012
手合割：平手
先手：あん
後手：ぼう
手数----指手---------消費時間--
   1   ２二ひよこ(23)
   2   同　ぞう(11)"""

_PYCHESS = """\
[Event "PyChess casual game"]
[Site "https://www.pychess.org/abcd1234"]
[Date "2025.03.14"]
[Round "-"]
[White "Ann"]
[Black "Bo"]
[Result "0-1"]
[TimeControl "300+3"]
[WhiteElo "1500?"]
[BlackElo "1612"]
[Variant "Dobutsu"]
[FEN "gle/1c1/1C1/ELG[-] w 0 1"]
[SetUp "1"]

{} 0-1
"""

# The site's engine has gone through this one.
PYCHESS_GAME = _PYCHESS.format(
    "1. Lc2 Cxb2 2. Exb2 Eb3 3. Lb1 Lc4 $4 {Blunder. Ga3 was best.} (3... Ga3 4. Gc2) 4. Gc2 Lb4"
)

# A lion stays on the far rank while it is attacked, which only the sites' rule allows.
PYCHESS_TRY = _PYCHESS.format("1. Lc2 Ga3 2. Lxb3 Ga4 3. Lxa4 La3 4. C@a2 Lxa4")

PYCHESS_ANALYSIS = """\
[Event "?"]
[Site "https://www.pychess.org/analysis/dobutsu"]
[Date "2025.03.14"]
[White "?"]
[Black "?"]
[Result "*"]
[Variant "Dobutsu"]
[FEN "gle/1c1/1C1/ELG[-] w 0 1"]
[SetUp "1"]

1. Lc2 Cxb2 (1... Ga3 {quieter} 2. Lb1 (2. Cxb3 $1)) 2. Exb2 Eb3 $6 *
"""

LISHOGI = (LISHOGI_GAME, LISHOGI_STUDY)
PYCHESS = (PYCHESS_GAME, PYCHESS_TRY, PYCHESS_ANALYSIS)
