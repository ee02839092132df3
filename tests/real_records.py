"""Records as sites, programs and people have written them."""

INPUTS = {
    "arrows.txt": """\
▲C3ライオン → △A2きりん → ▲B4ライオン
""",
    "count.pgn": """\
[Variant "Jungle"]
[FEN "7/6p/7/L6/t6/7/7/7/7 w - - 56 70"]

70. Ld6 Pg7 *
""",
    "gorogoroplus.pgn": """\
[Event "Casual game"]
[White "a"]
[Black "b"]
[Result "1-0"]
[Variant "Gorogoroplus"]
[FEN "sgkgs/5/1ppp1/1PPP1/5/SGKGS[-] w 0 1"]
[SetUp "1"]

1. Pxc4 1-0
""",
    "inline-comment.kif": """\
手合割：どうぶつしょうぎ
手数----指手---------消費時間--
   1   １三きりん(14) * solid
   2   ３二きりん(31)
""",
    "kitao-kawasaki.txt": """\
1. きりん-13 2. きりん-32
""",
    "link.txt": """\
https://example.org/line?fen=7/1L5/7/7/7/7/w6/7/7_r_0_1&moves=b8c8,a3a4
""",
    "lost-number.kif": """\
手合割：どうぶつしょうぎ
手数----指手---------消費時間--
   1   １三ライオン(24)     (00:03/00:00:03)
   2   ２三ひよこ(22)     (00:03/00:00:03)
   3   同　ぞう(34)     (00:03/00:00:06)
   4   ２二ぞう(11)     (00:03/00:00:06)
   ２四ライオン(13)     (00:03/00:00:09)
   6   １一ライオン(21)     (00:03/00:00:09)
""",
    "mirrored.pgn": """\
[Variant "Jungle"]

1. a3a4 g7g6 2. a4b4 g6f6 *
""",
    "other-names.kif": """\
手合割：動物将棋
手数----指手---------消費時間--
   1   ２二ひよ子(23)
   2   同　像(11)
   3   １三麒麟(14)
""",
    "perpetual.pgn": """\
[Variant "Gorogoro"]
[FEN "k4/5/1S3/1K3/5/5[] w - - 0 1"]
[Result "0-1"]

S-52= K-42 S-43= K-51 S-52= K-42 S-43= K-51 S-52= K-42 S-43= K-51 0-1
""",
    "prose.txt": """\
初手から▲A3ライオン△B3ひよこ
""",
    "red.pgn": """\
[Red "North"]
[Black "South"]
[FEN "7/1L5/7/7/7/7/w6/7/7 r 0 1"]

1. b8c8 a3a4 *
""",
    "repetition.txt": """\
c1c2 a4a3 c2c1 a3a4 c1c2 a4a3 c2c1 a3a4
""",
    "resigned.pgn": """\
[Event "Club game"]
[Date "2025.03.14"]
[White "A"]
[Black "B"]
[Result "0-1"]
[TimeControl "180+2"]
[WhiteElo "1612"]
[Variant "Dobutsu"]

{Final} 1. Lc2 Cxb2 2. Exb2 Eb3 3. Lb1 Lc4 {short of time} \
4. Gc2 Lb4 5. Gc1 $2 (5. Gc3 {worth a try}) \
Ga3 6. C@c4 C@a2 {White resigns} 0-1
""",
    "shogi-handicap.kif": """\
手合割：角落ち
下手：a
上手：b
手数----指手---------消費時間--
   1 ６二銀(71)
   2 ７六歩(77)
""",
    "shogi.csa": """\
V2.2
N+a
N-b
PI
+
+7776FU
T1
-3334FU
T2
%TORYO
""",
    "threefold.pgn": """\
[Variant "Dobutsu"]
[FEN "gle/1c1/1C1/ELG[-] w 0 1"]
[Result "0-1"]

G-13 G-32 G-14 G-31 G-13 G-32 G-14 G-31 0-1
""",
    "try-ignored.kif": """\
手合割：どうぶつしょうぎ
   1 ２二ひよこ(23)
   2 １二ライオン(21)
   3 ３三ライオン(24)
   4 ２三ライオン(12)
   5 １三きりん(14)
   6 ２四ライオン(23)
   7 １二きりん(13)
   8 １四ライオン(24)
""",
    "try-ignored.pgn": """\
[Variant "Dobutsu"]
[Result "0-1"]

1. Lc2 Ga3 2. Lxb3 Ga4 3. Lxa4 La3 4. C@a2 Lxa2 0-1
""",
    "try-race.pgn": """\
[Variant "Dobutsu"]
[Result "0-1"]

1. La2 La3 2. Lxb3 Lxb2 3. Lb4 Lxc1 0-1
""",
}
