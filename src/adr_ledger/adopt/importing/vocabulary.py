"""The words that records use, as regular expressions over text that has been through `fold_text`."""

import html
import re
import unicodedata
from typing import NamedTuple


def whole_words(words: str) -> str:
    """Return a pattern that matches these only as whole words, in the scripts that use spaces."""
    return rf"(?<![a-z])(?:{words})(?![a-z])"


LABELS = {
    "status": r"(?:(?:current|decision|adr|page|document) )?(?:status|state)|statut|etat|estado|estatus"
    r"|situacao|stato|zustand|статус|ステータス|状態|状态|狀態|상태",
    "date": r"(?:(?:decision|adr|creation) )?date(?: (?:decided|accepted|of decision|de (?:la )?decision))?"
    r"|decided(?: on)?|(?:entscheidungs)?datum|fecha|data|дата|日付|決定日|日期|决策日期|날짜",
    "other date": r"(?:date )?created(?: on| at| date)?|(?:accepted|approved) (?:on|date)|revdate"
    r"|date (?:proposed|approved)|作成日|创建日期",
    "last date": r"(?:last )?(?:updated|modified)(?: on| at)?|last update|date updated|更新日",
    "title": r"title|titel|titre|titulo|titolo|タイトル|标题|標題|제목",
}

# Sections in which a line such as `Status: accepted` is about the record, and not about one of its options.
ABOUT_THE_RECORD = (
    r"meta ?-?(?:data|daten)?|(?:document |general )?(?:info|information|details)|header|summary|overview"
    r"|decision(?: outcome| record)?|outcome|(?:status|date) (?:and|&) \w+"
)
LINK_SECTIONS = r"links?|references?|related.*|more information|see also|notes?|liens|enlaces|referencias"
TYPICAL_SECTIONS = (
    r"(?:context|kontext|contexte|contexto|decision|decisao|entscheidung|consequences|considered options)\b"
    r"|コンテキスト|背景|決定|决策|决定|上下文"
)
FIRST_SECTIONS = (
    rf"(?:{TYPICAL_SECTIONS})(?: and problem statement)?|summary|introduction|background|abstract|synopsis"
    r"|problem(?: statement| description)?|motivation|changelog|(?:table of )?contents"
)

STATUSES = {
    "proposed": r"proposed|proposal|propose[e]?|draft|pending|open|wip|rfc|(?:in|under) (?:review|discussion"
    r"|consideration)|in progress|vorgeschlagen|vorschlag|entwurf|offen|brouillon|en cours|propuest[oa]"
    r"|borrador|pendiente|propost[oa]|rascunho|voorgesteld|предложен[оа]?|提案|提议|提議|草案|下書き|検討中|제안",
    "accepted": r"accepted|approved|adopted|agreed|decided|ratified|akzeptiert|angenommen|beschlossen"
    r"|entschieden|genehmigt|acceptee?|approuvee?|adoptee?|validee?|aceptad[oa]|aprobad[oa]|aceit[oa]"
    r"|aprovad[oa]|accettat[oa]|geaccepteerd|принят[оа]?|承認|採用|採択|受理|接受|采纳|採納|通过|批准|승인|채택",
    "rejected": r"rejected|declined|withdrawn|abandoned|cancell?ed|refused|denied|discarded|abgelehnt"
    r"|verworfen|rejetee?|refusee?|abandonnee?|rechazad[oa]|rejeitad[oa]|recusad[oa]|rifiutat[oa]"
    r"|afgewezen|отклонен[оа]?|却下|棄却|不採用|拒否|拒绝|拒絕|否决|否決|거부",
    "deprecated": r"deprecated|depreciated|obsolete|retired|outdated|revoked|reverted|veraltet|uberholt"
    r"|depreciee?|obsolet[oa]|deprecad[oa]|depreciad[oa]|descontinuad[oa]|устарел[оа]?|非推奨|廃止|弃用|棄用|废弃|폐기",
    "superseded": r"super[sc]ee?ded|replaced|overridden|ersetzt|abgelost|remplacee?|reemplazad[oa]"
    r"|sustituid[oa]|substituid[oa]|superad[oa]|sostituit[oa]|vervangen|заменен[оа]?|置換|置き換え|取代|替代|대체",
}
# These count as `accepted` only if no status is stated, since a proposal too can be implemented.
IN_EFFECT = (
    r"(?:partially )?implemented|active|done|final|completed?|accept|amended|in effect|umgesetzt|aktiv"
)
BEFORE_NEXT_LABEL = r" [|·•] (?=\w[\w ]*:)|(?<=[\d,;]) +(?=(?i:status|date) ?:)"
UNTICKED_BOX = r"\W*\[ \]"
MARKDOWN_LINK = r"\[[^\]]*\]\([^)]*\)"
_EMPTY_VALUE = r"\W*+(?:n/?a|none|nothing|no|null|nil|tbd|keine?|aucune?|ninguno|nenhum|なし|无)?\W*(?:\(.*)?"
NEGATION = r"\b(?:not|never|no longer|to be|nicht|non|pas|no|nao|не)\b|[未不]"

SUPERSEDED_BY = (
    r"(?:super[sc]ee?ded|replaced|overridden|obsoleted|deprecated)(?: (?:on )?[\d/.-]{4,10})?"
    r"[ _:(,-]{0,3}(?:by|with|por)|(?:ersetzt|abgelost) (?:durch|von)|remplacee? par"
    r"|(?:reemplazad|sustituid|substituid|superad)[oa] (?:por|pel[oa])|sostituit[oa] da|vervangen door"
)
_PARTLY = r"(?:partially|partly|in part) "


class RelationPhrase(NamedTuple):
    """A way for a record to say that it supersedes or amends another, or the other way round."""

    key: str  # `supersedes` or `amends`
    is_older: bool  # whether the record that says it is the one superseded or amended
    pattern: str


RELATIONS = (
    RelationPhrase(
        "amends",
        True,
        rf"{_PARTLY}(?:super[sc]ee?ded|replaced) by|super[sc]ee?ded {_PARTLY}by|amended[ _-]by",
    ),
    RelationPhrase("amends", False, rf"{_PARTLY}(?:super[sc]ee?des|replaces)|amends"),
    RelationPhrase("supersedes", True, SUPERSEDED_BY),
    RelationPhrase(
        "supersedes",
        False,
        r"super[sc]ee?des?|replaces|obsoletes|ersetzt|remplace|reemplaza(?: a)?|sustituye(?: a)?"
        r"|substitui|置き換え対象|^(?:取代|替代)",
    ),
)
ANY_RELATION = "|".join(f"({whole_words(phrase.pattern)})" for phrase in RELATIONS)  # a group for each


def fold_text(text: str) -> str:
    """Return the text in lower case, without accents, and with full-width characters made ordinary."""
    if text.isascii():
        return text.lower()
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).lower()


def is_empty_value(text: str) -> bool:
    """Return whether a value is blank or says `none`, as after a template's `Superseded by:`."""
    text = re.split(BEFORE_NEXT_LABEL, text)[0]
    return bool(re.fullmatch(_EMPTY_VALUE, text) or re.match(r"\W*(?:none|n/a|nothing)\b(?!-)", text))


def strip_markup(text: str) -> str:
    """Remove emphasis, HTML tags and struck-out parts. Links stay, since they name other records."""
    if not re.search(r"[~<\[*_&⬜☐]", text):
        return text.strip()
    text = re.sub(r"[⬜☐]", "[ ]", text)
    text = re.sub(r"~~.*?~~|<(del|s|strike)>.*?</\1>|\[\.?line-through\]#.*?#", "", text)
    text = re.sub(r"!\[[^\]]*\]\([^)]*/badge/status-([^-)]+)[^)]*\)", r"Status: \1", text, flags=re.I)
    text = re.sub(r"</?(?:b|i|em|strong|span|br|p|div|sup|font|tr|table|tbody)\b[^<>]*>", " ", text)
    text = re.sub(r"<t[dh]\b[^<>]*>", "|", re.sub(r"</t[dh]>", "", text))
    return html.unescape(re.sub(r"\*+|(?<![\w/])_+(?=[^\W_])|(?<=[^\s`_])_+(?!\w)", "", text)).strip()
