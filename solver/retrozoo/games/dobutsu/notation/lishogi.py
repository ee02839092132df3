"""lishogi's Dōbutsu: SFEN with shogi's letters, `rkb/1p1/1P1/BKR b - 1`, and KIF with animals."""

from retrozoo.notation.japanese import Names
from retrozoo.notation.kif import Kif
from retrozoo.notation.kitao_kawasaki import KitaoKawasaki
from retrozoo.notation.sfen import Sfen

ANIMALS = Names(
    {
        "L": "ライオン らいおん ラ 玉 王 獅子 獅 K",
        "G": "きりん キリン き 飛 麒麟 麒 R",
        "E": "ぞう ゾウ ぞ 象 像 角 B",
        "C": "ひよこ ヒヨコ ひ 歩 ひよ子 雛 P",
        "+C": "にわとり ニワトリ に 鶏 と 庭鳥 +P",
    }
)

LISHOGI = Sfen("lishogi", {"L": "K", "G": "R", "E": "B", "C": "P", "+C": "+P"})
KIF, KITAO_KAWASAKI = Kif(ANIMALS), KitaoKawasaki(ANIMALS)
