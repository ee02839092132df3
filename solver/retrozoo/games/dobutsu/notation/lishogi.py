"""lishogi's Dōbutsu: SFEN with shogi's letters, `rkb/1p1/1P1/BKR b - 1`, and KIF with animals."""

from retrozoo.notation.japanese import Names
from retrozoo.notation.kif import Kif
from retrozoo.notation.sfen import Sfen

ANIMALS = Names(
    {
        "L": "ライオン らいおん ラ 玉 王",
        "G": "きりん キリン き 飛",
        "E": "ぞう ゾウ ぞ 象 角",
        "C": "ひよこ ヒヨコ ひ 歩",
        "+C": "にわとり ニワトリ に 鶏 と",
    }
)

LISHOGI = Sfen("lishogi", {"L": "K", "G": "R", "E": "B", "C": "P", "+C": "+P"})
KIF = Kif(ANIMALS)
