"""Records in the forms that lishogi and pychess export, with a study's comments and side lines."""

LISHOGI = """\
開始日時：2025/03/14 18:02:11
終了日時：2025/03/14 18:04:40
棋戦：Casual Dobutsu game
場所：https://lishogi.org/abcd1234
持ち時間：5分+10秒
手合割：どうぶつしょうぎ
先手：あん
後手：lishogi AI level 3
手数----指手---------消費時間--
*はじめての対局
   1   １三ライオン(24)   (00:03/00:00:03)
   2   ２三ひよこ(22)   (00:01/00:00:01)
*強い手
   3   同　ぞう(34)   (00:12/00:00:15)
   4   ２二ぞう(11)   (00:02/00:00:03)
   5   ２四ライオン(13)   (00:40/00:00:55)
   6   １一ライオン(21)   (00:01/00:00:04)
   7   投了

変化：4手
   4   ３二きりん(31)
*こちらも
   5   ２四ライオン(13)

変化：5手
   5   ２四きりん(14)
"""

PYCHESS = """\
[Event "PyChess casual game"]
[Site "https://www.pychess.org/abcd1234"]
[Date "2025.03.14"]
[Round "-"]
[White "Ann \\"A\\""]
[Black "Bo"]
[Result "0-1"]
[TimeControl "5+3"]
[WhiteElo "1500?"]
[BlackElo "1612"]
[Variant "Dobutsu"]
[FEN "gle/1c1/1C1/ELG[-] w 0 1"]
[SetUp "1"]

1. L-13 {[%clk 0:05:00]} Cx23 (1... G-32 {quieter} 2. L-24 (2. Cx22 $1)) 2. Ex23 E-22 $6 0-1
"""

# A lion stays on the far rank while it is attacked, which only the sites' rule allows.
PYCHESS_TRY = """\
[White "Bo"]
[Black "Ann"]
[Variant "Dobutsu"]
[Result "0-1"]

1. Lc2 Ga3 2. Lxb3 Ga4 3. Lxa4 La3 4. C@a2 Lxa2 0-1
"""
