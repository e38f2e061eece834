"""Characters that are written in place of others."""

import re

from kpe_core.text.rewriting import Edit, replacing


def _table(pairs: str) -> dict[int, int]:
    """A table for `str.translate`. In each word, the last character is the one that the others become."""
    return {ord(variant): ord(word[-1]) for word in pairs.split() for variant in word[:-1]}


LOOK_ALIKES = _table(
    # PDFs have radicals for kanji. NFKC leaves those of the supplement block, and gives a few, such as ⼾, old forms.
    "⺂乛 ⺃乚 ⺄乙 ⺅亻 ⺆冂 ⺇几 ⺈刀 ⺉刂 ⺊卜 ⺋㔾 ⺌⺍小 ⺎兀 ⺏尣 ⺐尢 ⺒巳 ⺓幺 ⺔彑 ⺕彐 ⺖忄 ⺗心 ⺘扌 "
    "⺙攵 ⺛旡 ⺜日 ⺝⺼月 ⺞歺 ⺠民 ⺡氵 ⺢氺 ⺣灬 ⺤⺥爫 ⺦丬 ⺧牛 ⺨犭 ⺩王 ⺪疋 ⺫⺲罒 ⺬示 ⺭礻 ⺮竹 ⺯糸 "
    "⺶⺷⺸羊 ⺹耂 ⺺⺻聿 ⺽臼 ⺾⺿⻀艹 ⻁虎 ⻂衤 ⻃覀 ⻄西 ⻅見 ⻆⻇角 ⻉貝 ⻊足 ⻋車 ⻌⻍⻎辶 ⻏⻖阝 ⻐金 "
    "⻑⻒⻓長 ⻔門 ⻕阜 ⻗雨 ⻘⾭青 ⻙韋 ⻚頁 ⻛風 ⻜飛 ⻝⻞⻟⻠食 ⻡首 ⻢馬 ⻣骨 ⻤鬼 ⻥魚 ⻦鳥 ⻧鹵 "
    "⻨⿆麦 ⻩⿈黄 ⻫⻬⿑斉 ⻭⻮⿒歯 ⻯⻰竜 ⻱⻲⻳⿔亀 ⼾戸 ⿊黒 "
    "゠= ™℠®"  # NFKC would spell out ™, and so make it part of the name
)
"""Mistakes of encoding, which nobody means."""

_KANJI = _table(
    # Forms that live on in names.
    "髙高 﨑嵜碕㟢崎 𠮷吉 𡈽圡土 邊邉辺 齋斎 齊斉 濱濵浜 澤沢 嶋嶌島 德徳 栁桺柳 桒桑 冨富 峯峰 舘館 槇槙 﨔欅 "
    "𣘺橋 曻昇 凉涼 邨村 埜野 薗園 渕淵 籔薮藪 檜桧 禰祢 莊荘 穐龝秋 靏鶴 嶽岳 眞真 惠恵 廣広 國圀国 櫻桜 龍竜 "
    "瀧滝 榮栄 壽寿 條条 實実 與与 萬万 豐豊 彌弥 禮礼 澁澀渋 藏蔵 瀨瀬 黑黒 黃黄 橫横 增増 淸清 靑青 戶戸 綠緑 "
    "賴頼 寬寛 巖巌 曾曽 堯尭 遙遥 聰聡 穗穂 稻稲 龜亀 鹽塩 關関 驛駅 鐵鐡鉄 內内 吳呉 步歩 每毎 溫温 薰薫 緖緒 "
    "鄕郷 郞郎 姬姫 彥彦 晉晋 亞亜 將将 "
    # Other forms from before the reform of 1949, which firms, schools and shrines keep.
    "學学 藝芸 應応 會会 圓円 縣県 區区 舊旧 體体 臺台 灣湾 寶寳宝 樂楽 氣気 來来 兒児 傳伝 佛仏 勳勲 勸勧 團団 "
    "圖図 壯壮 奧奥 峽峡 巢巣 帶帯 廳庁 彈弾 從従 戰戦 拜拝 攝摂 數数 晝昼 曉暁 權権 歐欧 歷歴 淺浅 淨浄 滿満 "
    "燈灯 燒焼 營営 爲為 獨独 獸獣 當当 發発 盡尽 祿禄 禪禅 穰穣 絲糸 經経 總総 繩縄 繪絵 續続 聲声 舍舎 莖茎 "
    "藥薬 號号 螢蛍 衞衛 覺覚 觀観 讀読 賣売 讓譲 譽誉 轉転 醫医 釀醸 釋釈 銳鋭 錄録 鎭鎮 鑛礦鉱 陷陥 隨随 險険 "
    "雙双 雜雑 靈霊 靜静 顯顕 餘余 驗験 髮髪 鷄鶏 麥麦 齒歯 劍劔剱剣 嚴厳 圍囲 對対 專専 惡悪 戀恋 收収 效効 敎教 "
    "檢検 殘残 濟済 畫画 竝並 鷗鴎 𠮟叱 剝剥 頰頬 塡填 麴麹 鰺鯵 諫諌 蘆芦 篭籠 鶯鴬 噓嘘 繫繋 蟬蝉 醬醤 萊莱 "
    "蔣蒋 "
)
VARIANT_KANJI = "".join(map(chr, _KANJI))
_VARIANT_KANJI = re.compile(f"[{VARIANT_KANJI}]")

DASHES = "-‐‒–—―−─━⁃"
"""That are typed for ー, as NFKC leaves them. The hyphen is first, so they can open a pattern's brackets."""
_KANA = _table("ヶケ ヵカ ヰイ ヱエ ゐい ゑえ")
_VARIANT_KANA = re.compile(
    rf"""[{DASHES}一ケヶヵヰヱゐゑ](?:
      (?P<dash>(?<=[ァ-ヺ][{DASHES}])(?![a-z0-9]) | (?<=[ァ-ヺ]一)(?=[ァ-ヺ])(?![カケヵヶ][月所国年]))
    | (?P<ga>(?<=[ケヶ])(?=丘) | (?<=霞[ケヶ])(?=関))  # the places that are as often spelt with が
    | (?<![{DASHES}一ケ])
    )""",
    re.VERBOSE,
)


def variant_kanji(text: str) -> list[Edit]:
    """Write 髙 as 高, and so on."""
    return replacing(_VARIANT_KANJI, lambda match: usual_kanji(match[0]), text)


def usual_kanji(phrase: str) -> str:
    return phrase.translate(_KANJI)


def usual_kana(folded: str) -> str:
    """Write ヶ as ケ, a dash after katakana as ー, and so on, one for one. MeCab reads the text before this."""
    return _VARIANT_KANA.sub(_usual_kana, folded)


def _usual_kana(match: re.Match[str]) -> str:
    return {"dash": "ー", "ga": "が"}.get(match.lastgroup or "") or match[0].translate(_KANA)
